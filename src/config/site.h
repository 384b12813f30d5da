/* Site profiles: what one machine or cluster needs, as a YAML file of settings. */
#pragma once

#include "config/workspace.h"

/* `site` is a file, or a name to look up in the workspace (which may be NULL), the user's
 * configuration folder and the installation. The result's own `site` key finds it again. */
mb_value *mb_site_load(const mb_value *site, const mb_workspace *workspace, GError **error);
