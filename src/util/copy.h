/* Copies a file or folder so that the copy outlives the original. */
#pragma once

#include "util/error.h"

/* Keeps modes and times. A link that stays inside `from`, or dangles, is kept as a link; one that
 * leaves it is copied as its target. What is already at `to` stays. With `warnings`, parts that
 * cannot be read are reported there and passed over; without, they are errors. */
bool mb_copy_tree(const char *from, const char *to, const mb_warnings *warnings, GError **error);
