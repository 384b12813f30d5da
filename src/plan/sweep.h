/* The plan of a one-script test. It is pure: nothing here looks at the file system.
 * A cell is one (version, point). Tasks count through repetitions, then versions, then points. */
#pragma once

#include "config/sweep_test.h"
#include "plan/grid.h"
#include "plan/needs.h"

typedef struct {
    mb_sweep_test *test;
    mb_grid *grid;
    size_t n_points, n_versions, n_cells, n_tasks; /* excluded ones too */
    size_t n_planned;                              /* tasks that are not excluded */
    guint8 *excluded;                              /* per point */
    bool request_is_swept;
    bool demand_is_fixed; /* it names no arg, so that every point has `fixed_demand` */
    mb_demand fixed_demand;
} mb_sweep;

/* All from 0. */
typedef struct {
    size_t repetition, version, point, cell;
} mb_coordinates;

mb_sweep *mb_sweep_take(mb_test_file *file, const mb_warnings *warnings, GError **error);
void mb_sweep_free(mb_sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_sweep, mb_sweep_free)

mb_coordinates mb_sweep_decode(const mb_sweep *sweep, size_t task);
bool mb_sweep_includes(const mb_sweep *sweep, size_t task);
const char *mb_sweep_version(const mb_sweep *sweep, size_t version);

/* A point's arguments, as a mapping in the order that the script receives them. */
mb_value *mb_sweep_args(const mb_sweep *sweep, size_t point);

/* Refuses arguments that the test could not run with. Those of the plan's points have passed. */
bool mb_sweep_check_args(const mb_sweep *sweep, const mb_value *args, mb_demand *demand,
                         GError **error);

/* These two cannot fail for arguments that have been checked. */
bool mb_sweep_demand(const mb_sweep *sweep, const mb_value *args, mb_demand *demand,
                     GError **error);
char *mb_sweep_artifact(const mb_sweep *sweep, size_t artifact, const mb_value *args, bool as_glob,
                        GError **error);
