/* A step's `if`: comparisons of matrix values and literals, meaning what they do in Python. */
#pragma once

#include "config/reference.h"

/* Checks the syntax, and shows the resolver every reference. */
bool mb_condition_check(const mb_value *condition, const mb_resolver *resolver, GError **error);

/* For a condition that has been checked. `and` and `or` stop as soon as they know. */
bool mb_condition_evaluate(const mb_value *condition, const mb_value *dimensions, bool *holds,
                           GError **error);
