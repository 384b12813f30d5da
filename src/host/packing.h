/* Packs equal slots into a pool of like cores, each as compact, as near its GPUs and as far from
 * the others as the machine allows. */
#pragma once

#include "host/machine.h"

/* Indices into the machine's cores and GPUs. */
typedef struct {
    mb_bitmap *cores, *gpus;
} mb_share;

/* Returns `n` of mb_share. The pool must have enough cores, and the machine enough GPUs. */
GArray *mb_pack(const mb_machine *machine, const mb_bitmap *pool, unsigned n, unsigned n_cores,
                unsigned n_gpus);

/* Over how many NUMA nodes some cores are spread. */
unsigned mb_count_numa_groups(const mb_machine *machine, const mb_bitmap *cores);

/* Whether every core of the share is next to one of its GPUs, or it has none. */
bool mb_share_is_near_its_gpus(const mb_machine *machine, const mb_share *share);
