/* Reads what tasks demand, and adds it up for a try. */
#pragma once

#include "madbench/demand.h"
#include "util/value.h"

/* Returns a reference to `value` with any of the point's arguments filled in, or NULL. */
typedef mb_value *mb_demand_filler(const mb_value *value, const void *context, GError **error);

/* From the resources, timeout and warmup keys of `holder`, a test or a step. */
bool mb_demand_read(const mb_value *holder, mb_demand_filler *fill, const void *context,
                    mb_demand *demand, GError **error);

/* For work that is not measured, such as generating processes. It adds nothing to a job's size. */
#define MB_PREPARATION_DEMAND ((mb_demand){.request = {.gpus = MB_ALL_GPUS}})

typedef struct {
    mb_request request;
    bool swept;           /* fewer than -j may run at once, if no more fit */
    const mb_value *from; /* for messages; may be NULL */
} mb_need;

typedef struct {
    GArray *requests; /* of mb_need, each once */
    uint64_t n_launches;
    uint64_t memory_bytes; /* the largest limit */
} mb_needs;

mb_needs *mb_needs_new(void);
void mb_needs_free(mb_needs *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_needs, mb_needs_free)

void mb_needs_add(mb_needs *needs, const mb_demand *demand, bool swept, const mb_value *from);

/* Its position in `requests`, or their number if it is not among them. */
guint mb_needs_find(const mb_needs *needs, const mb_request *request);

/* The least that a node must have for `jobs` at once: all of them for a fixed request, and for a
 * swept one, all at its smallest or one at its largest. */
mb_request mb_needs_per_node(const mb_needs *needs, unsigned jobs);

bool mb_request_equal(const mb_request *a, const mb_request *b);
