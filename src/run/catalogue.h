/* A workspace's tests, each with its latest run. */
#pragma once

#include "config/workspace.h"

/* A list of {name, path, has_results, has_plot, latest_run}. A test that does not load has an
 * `error`, and its file's stem as its name. */
mb_value *mb_catalogue(const mb_workspace *workspace);
