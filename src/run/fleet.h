/* The nodes that a try runs on, and the slots that each has for each request.
 * Nodes that would give unequal measurements are left out. */
#pragma once

#include "config/settings.h"
#include "host/placement.h"
#include "madbench/backend.h"
#include "plan/needs.h"
#include "store/try.h"

typedef struct {
    const char *name;
    const mb_value *survey;
    mb_machine *machine;
    GPtrArray *layouts; /* for each of the needs' requests, its mb_slots */
    char *left_out;     /* why; NULL if it is used */
} mb_node;

typedef struct {
    mb_backend *backend;
    const mb_needs *needs;
    unsigned jobs;
    mb_value *surveys;
    GPtrArray *all_nodes;
    GPtrArray *nodes; /* those that are used; never empty */
} mb_fleet;

typedef struct {
    const mb_settings *settings;
    const mb_needs *needs; /* must outlive the fleet */
    const mb_value *shared_paths;
    const mb_try *reference; /* whose hardware the nodes must have; NULL for a new run */
    bool force;              /* use nodes whatever their hardware */
    bool skips_toolchain;
    bool planning_only;
} mb_fleet_options;

/* Takes the backend, surveys its nodes, and refuses a request that none can meet. */
mb_fleet *mb_fleet_take(mb_backend *backend, const mb_fleet_options *options,
                        const mb_warnings *warnings, GError **error);
void mb_fleet_free(mb_fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_fleet, mb_fleet_free)

/* `request` must be among the needs. */
const GPtrArray *mb_fleet_slots(const mb_fleet *fleet, const mb_node *node,
                                const mb_request *request);
