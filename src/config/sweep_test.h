/* A one-script test, checked key by key. What concerns several keys at once is the plan's job. */
#pragma once

#include "config/test_file.h"

#define MB_NO_VERSION "none"

/* Values are borrowed from `file`, and a NULL list is an empty one. */
typedef struct {
    mb_test_file *file;
    const char *name, *description, *plot;
    const mb_value *script, *args, *zip, *exclude;
    const mb_value *inputs, *outputs, *artifacts, *proc_cards, *higher_is_better;
    const mb_value *stats; /* the outputs, unless declared */
    bool stats_declared;
    mb_value *versions; /* never empty */
    unsigned repeat;
} mb_sweep_test;

mb_sweep_test *mb_sweep_test_take(mb_test_file *file, const mb_warnings *warnings, GError **error);
void mb_sweep_test_free(mb_sweep_test *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_sweep_test, mb_sweep_test_free)
