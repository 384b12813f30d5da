/* Placement: a pure function from a machine, a request and -j to slots. */
#pragma once

#include "host/machine.h"
#include "madbench/demand.h"

typedef struct {
    mb_bitmap *cores, *gpus; /* indices into the machine: what no other slot may use meanwhile */
    bool bound;
    char *cpus, *numa; /* lists; for a slot that is not bound, all that was granted */
    GPtrArray *gpu_tokens;
    int core_kind;  /* -1 if it is not bound, or the machine has one kind */
    GPtrArray *env; /* the changes that tell a task about its slot */
} mb_slot;

typedef struct {
    unsigned jobs;
    bool up_to;       /* fewer slots will do, if no more fit */
    bool bind;        /* false for --no-bind */
    bool always_bind; /* even a slot that has the whole grant, as --cpu-affinity narrowed it */
} mb_placement_policy;

/* Returns equal, disjoint mb_slots, or an error that says what was asked and what there is. */
GPtrArray *mb_place_slots(const mb_machine *machine, const mb_request *request,
                          const mb_placement_policy *policy, GError **error);
