/* Each reader that takes bytes from outside, as a function that aborts if a rule breaks.
 * tests/fuzz/inputs/NAME has the seeds of each, and every input that once broke it. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    void (*read)(const char *bytes, size_t size);
} mb_fuzzed_reader;

/* Ends at a NULL name. */
extern const mb_fuzzed_reader mb_fuzzed_readers[];
