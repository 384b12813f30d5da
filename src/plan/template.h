/* Fills {name} and {name:03d} in a text from a point's arguments, by Python's format rules. */
#pragma once

#include "util/value.h"

/* `args` is a mapping. With `as_glob`, what is filled in matches only itself. */
char *mb_template_fill(const mb_value *template, const mb_value *args, bool as_glob,
                       GError **error);
