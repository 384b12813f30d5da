/* One metric of one step against one variable: means, error bars and the single repetitions. */
#pragma once

#include "analysis/variables.h"

typedef struct {
    const mb_step_points *step;
    guint metric;
    const mb_variable *x; /* NULL if nothing varies */
    const mb_roles *roles;
    bool as_speedup;   /* over the smallest x, beside the ideal */
    guint first_panel; /* of at most MB_MAX_PANELS */
} mb_metric_view;

/* NULL if there is nothing to draw. Only one in `*stride` repetitions is drawn; it is 0 if
 * no point has more than one. */
mb_value *mb_metric_figure(const mb_metric_view *view, guint *stride);
