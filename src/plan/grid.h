/* The points of a sweep: the product of its axes, decoded from an index and never listed. */
#pragma once

#include "util/value.h"

typedef struct mb_grid mb_grid;

/* `columns` maps names to values, of which each list is an axis; the last varies fastest.
 * `zip` joins columns into one axis. Either may be NULL, and both must outlive the grid. */
mb_grid *mb_grid_new(const mb_value *columns, const mb_value *zip, GError **error);
void mb_grid_free(mb_grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_grid, mb_grid_free)

size_t mb_grid_n_points(const mb_grid *grid);
const mb_value *mb_grid_value(const mb_grid *grid, size_t point, size_t column);
bool mb_grid_varies(const mb_grid *grid, size_t column);
