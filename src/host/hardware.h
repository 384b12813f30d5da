/* The `hardware` block of this machine. */
#pragma once

#include "util/value.h"

/* With an empty `gpus`, for the caller to replace once the vendors' tools have answered. */
mb_value *mb_hardware_record(void);

/* "node7 (node7.example.org) | 8c/16t CPU (model) | no GPU detected". */
char *mb_hardware_describe(const mb_value *hardware);
