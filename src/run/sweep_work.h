/* A one-script test as an mb_work. The sweep_*.c files share its state through this header. */
#pragma once

#include "run/work.h"
#include "store/backlog.h"

/* Of one version, for the current selection. */
typedef struct {
    bool selected;
    bool blocked; /* its processes could not be generated */
} mb_version_state;

typedef struct {
    mb_work base;
    mb_sweep *sweep;
    mb_ledger *ledger;
    mb_backlog *backlog;
    mb_version_state *versions;
    GPtrArray *inputs; /* what the patterns matched, relative to the workspace */
} mb_sweep_work;

mb_work *mb_sweep_work_take(mb_test_file *file, mb_narrator *narrator, GError **error);

/* A version's scratch folder, or the `entry` in it unless that is NULL. */
char *mb_sweep_scratch(const mb_sweep_work *work, size_t version, const char *entry);

/* Reports a row that has just been read; an mb_row_listener whose context is the work. */
void mb_sweep_announce(void *context, const mb_row *row);

/* The script's path, without checking it. */
char *mb_sweep_script(const mb_sweep_work *work);

/* sweep_inputs.c */
bool mb_sweep_find_inputs(mb_sweep_work *work, GError **error);
bool mb_sweep_stage(mb_work *base, GError **error);
bool mb_sweep_seal(mb_work *base, mb_try *try, GError **error);

/* A name for a card's copy and logs that no other card of the test has. */
char *mb_sweep_card_stem(const mb_sweep_test *test, size_t card);
char *mb_sweep_card_copy(const mb_sweep_work *work, size_t version, size_t card);

/* sweep_generate.c */
void mb_sweep_warn_of_generation(const mb_sweep_work *work);
bool mb_sweep_generate(mb_sweep_work *work, const mb_try *try, mb_scheduler *scheduler,
                       GError **error);

/* sweep_measure.c */
bool mb_sweep_measure(mb_sweep_work *work, const mb_try *try, mb_scheduler *scheduler,
                      GError **error);

/* sweep_report.c */
void mb_sweep_preview(const mb_work *base, const mb_needs *needs, const mb_value *layouts,
                      mb_value *document);
mb_value *mb_sweep_report(const mb_work *base);

/* sweep_noise.c */
void mb_sweep_report_noise(const mb_sweep_work *work);
