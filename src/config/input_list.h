/* pycobench's list of instances: one a line, with ';' between parameters and quoting as in CSV. */
#pragma once

#include "util/value.h"

/* A list of lists of text, each with its place. Blank lines are passed over, and so, with a
 * warning, is a repeated one. */
mb_value *mb_input_list_parse(const char *name, const GString *text, const mb_warnings *warnings,
                              GError **error);
