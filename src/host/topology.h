/* Reads a machine's shape with hwloc: this one's, or the one that HWLOC_XMLFILE describes. */
#pragma once

#include <hwloc.h>

#include "host/machine.h"

typedef struct hwloc_topology mb_topology;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_topology, hwloc_topology_destroy)

/* Finding PCI devices takes many times longer than the rest, so it is done only on request. */
mb_topology *mb_topology_load(bool with_pci, GError **error);

/* What mb_machine_new reads. On this system it holds only the CPUs of our affinity mask.
 * `gpu_grant` is from mb_gpu_grant, or NULL. */
mb_value *mb_topology_describe(mb_topology *topology, const mb_value *gpu_grant);

/* The GPUs among its PCI devices, in the form of mb_gpu_probe_addresses. */
mb_value *mb_topology_gpus(mb_topology *topology);
