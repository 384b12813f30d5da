/* The part of a node that we may use, as placement sees it: cores, their grouping, and GPUs. */
#pragma once

#include <hwloc/bitmap.h>

#include "util/value.h"

typedef struct hwloc_bitmap_s mb_bitmap;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_bitmap, hwloc_bitmap_free)

/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here. */
#define MB_EACH_BIT(index, bitmap)                                                                 \
    for (int index = hwloc_bitmap_first(bitmap); (index) >= 0;                                     \
         (index) = hwloc_bitmap_next(bitmap, index))
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
    mb_bitmap *cpus; /* its granted hardware threads */
    mb_bitmap *numa; /* its nearest memory; may be empty */
    int l3, numa_group, package;
    int kind; /* higher is faster */
} mb_core;

typedef enum { MB_NVIDIA, MB_AMD } mb_gpu_vendor;

typedef struct {
    char *token;     /* what the vendor's visibility variable calls it */
    mb_bitmap *near; /* the CPUs next to it; full if unknown */
} mb_gpu;

typedef struct {
    size_t n_cores, n_gpus;
    mb_core *cores;
    mb_gpu *gpus;
    mb_gpu_vendor gpu_vendor;
    bool can_bind;
} mb_machine;

/* From the "machine" part of a node's survey, keeping only `allowed` CPUs unless that is NULL. */
mb_machine *mb_machine_new(const mb_value *description, const mb_bitmap *allowed);
void mb_machine_free(mb_machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_machine, mb_machine_free)

mb_bitmap *mb_machine_cpus(const mb_machine *machine);

/* Lists such as "0-3,8". Parsing also takes taskset's strides, "0-7:2", and gives NULL for
 * anything else. */
char *mb_bitmap_list(const mb_bitmap *bitmap);
mb_bitmap *mb_bitmap_parse(const char *list);
