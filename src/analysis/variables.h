/* What varies among the points of one step, and which part each variable plays in a figure. */
#pragma once

#include "analysis/samples.h"

typedef struct {
    const char *name;
    GPtrArray *values; /* in order of first appearance */
    guint *positions;  /* per point, in `values` */
    double *numbers;   /* per value; NULL unless all are numbers */
    bool is_series;    /* the version, the host or the run, as opposed to an argument */
    bool counts_cores;
} mb_variable;

typedef struct {
    const mb_samples *samples;
    const char *step;
    GPtrArray *points;
    GPtrArray *variables; /* the best for an x axis first */
} mb_step_points;

/* Of mb_step_points. `source_name` says what a point's source is: "host" or "run". */
GPtrArray *mb_steps_of(const mb_samples *samples, const char *source_name);

const char *mb_variable_value(const mb_variable *variable, guint point);

/* Whether its values are nearer to equal ratios than to equal differences. */
bool mb_variable_is_geometric(const mb_variable *variable);

/* A division of the points into the series of a figure, or into its panels. */
typedef struct {
    guint *groups; /* per point */
    GPtrArray *labels;
    GString *title;
} mb_grouping;

typedef struct {
    mb_grouping series, panels;
} mb_roles;

/* So that no two points share their series, panel and x. `x` is NULL if nothing varies. */
mb_roles mb_roles_for(const mb_step_points *step, const mb_variable *x);
void mb_roles_clear(mb_roles *roles);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_roles, mb_roles_clear)
