#include "host/topology.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PCI_VENDOR_NVIDIA 0x10de
#define PCI_VENDOR_AMD 0x1002
#define PCI_CLASS_DISPLAY 0x03
#define PCI_CLASS_ACCELERATOR 0x12

/* Cores of one type whose top frequencies differ by less than this count as one kind. */
#define SAME_KIND_FREQUENCY_SPREAD 0.15

mb_topology *mb_topology_load(bool with_pci, GError **error)
{
    /* These would open X displays and GPU drivers. The PCI address is all that we need. */
    static const char *const unwanted[] = {"gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"};
    const char *file = g_getenv("HWLOC_XMLFILE");
    g_autoptr(mb_topology) topology = NULL;

    if (hwloc_topology_init(&topology) != 0)
        g_error("out of memory");
    for (size_t i = 0; with_pci && i < G_N_ELEMENTS(unwanted); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[i]);
    if (with_pci)
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);

    /* Left to itself, hwloc falls back to this machine when it cannot read the file. */
    bool from_file = file && *file;
    if ((!from_file || hwloc_topology_set_xml(topology, file) == 0) &&
        hwloc_topology_load(topology) == 0)
        return g_steal_pointer(&topology);
    if (from_file)
        mb_set_error(error, MB_ERROR_INVALID,
                     "HWLOC_XMLFILE names %s, which hwloc cannot load; write one with "
                     "lstopo from hwloc 2, or unset the variable",
                     file);
    else
        mb_set_error(error, MB_ERROR_SYSTEM, "hwloc cannot read this machine's topology");
    return NULL;
}

#if HWLOC_API_VERSION >= 0x20400
static const char *kind_info(mb_topology *topology, int kind, const char *name)
{
    struct hwloc_info_s *infos = NULL;
    unsigned n_infos = 0;

    hwloc_cpukinds_get_info(topology, (unsigned)kind, NULL, NULL, &n_infos, &infos, 0);
    for (unsigned i = 0; i < n_infos; i++) {
        if (strcmp(infos[i].name, name) == 0)
            return infos[i].value;
    }
    return NULL;
}

/* hwloc tells apart cores that differ only in how high they boost, as on most recent CPUs. */
static bool kinds_are_alike(mb_topology *topology, int a, int b)
{
    const char *type = kind_info(topology, a, "CoreType");
    const char *mhz_a = kind_info(topology, a, "FrequencyMaxMHz");
    const char *mhz_b = kind_info(topology, b, "FrequencyMaxMHz");

    if (g_strcmp0(type, kind_info(topology, b, "CoreType")) != 0)
        return false;
    if (!mhz_a || !mhz_b)
        return type != NULL;
    return fabs(g_ascii_strtod(mhz_a, NULL) / g_ascii_strtod(mhz_b, NULL) - 1) <
           SAME_KIND_FREQUENCY_SPREAD;
}

static int kind_of(mb_topology *topology, hwloc_obj_t core)
{
    int kind = hwloc_cpukinds_get_by_cpuset(topology, core->cpuset, 0);

    while (kind > 0 && kinds_are_alike(topology, kind, kind - 1))
        kind--;
    return MAX(kind, 0);
}
#else
static int kind_of(mb_topology *topology, hwloc_obj_t core)
{
    return 0;
}
#endif

static mb_value *ancestor_index(mb_topology *topology, hwloc_obj_type_t type, hwloc_obj_t core)
{
    hwloc_obj_t ancestor = hwloc_get_ancestor_obj_by_type(topology, type, core);

    return ancestor ? mb_int(ancestor->logical_index) : NULL;
}

/* A core's own nodeset also has memory that hangs higher up, such as an expander card. */
static char *nearest_memory(hwloc_obj_t core)
{
    g_autoptr(mb_bitmap) nodes = hwloc_bitmap_alloc();
    hwloc_obj_t holder = core;

    while (holder && holder->memory_arity == 0)
        holder = holder->parent;
    for (hwloc_obj_t node = holder ? holder->memory_first_child : NULL; node;
         node = node->next_sibling)
        hwloc_bitmap_or(nodes, nodes, node->nodeset);
    return mb_bitmap_list(nodes);
}

static mb_value *describe_cores(mb_topology *topology)
{
    g_autoptr(mb_bitmap) mask = hwloc_bitmap_alloc();
    g_autoptr(mb_bitmap) cpus = hwloc_bitmap_alloc();
    unsigned depth = (unsigned)hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    mb_value *cores = mb_list();

    if (!hwloc_topology_is_thissystem(topology) ||
        hwloc_get_cpubind(topology, mask, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(mask);
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_depth(topology, (int)depth, core));) {
        hwloc_bitmap_and(cpus, core->cpuset, mask);
        if (hwloc_bitmap_iszero(cpus))
            continue;

        mb_value *entry = mb_append(cores, mb_map());
        mb_set(entry, "cpus", mb_string_take(mb_bitmap_list(cpus)));
        mb_set(entry, "numa", mb_string_take(nearest_memory(core)));
        mb_set(entry, "l3", ancestor_index(topology, HWLOC_OBJ_L3CACHE, core));
        mb_set(entry, "package", ancestor_index(topology, HWLOC_OBJ_PACKAGE, core));
        mb_set(entry, "kind", mb_int(kind_of(topology, core)));
    }
    return cores;
}

static mb_value *cpus_near(mb_topology *topology, const char *address)
{
    g_auto(GStrv) parts = g_strsplit_set(address ? address : "", ":.", -1);
    unsigned number[4];

    if (g_strv_length(parts) != G_N_ELEMENTS(number))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(number); i++)
        number[i] = (unsigned)strtoul(parts[i], NULL, 16);

    /* A partition of an AMD card shows as a PCI function that the kernel does not list. */
    hwloc_obj_t device =
        hwloc_get_pcidev_by_busid(topology, number[0], number[1], number[2], number[3]);
    if (!device)
        device = hwloc_get_pcidev_by_busid(topology, number[0], number[1], number[2], 0);
    if (!device)
        return NULL;
    return mb_string_take(mb_bitmap_list(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset));
}

mb_value *mb_topology_describe(mb_topology *topology, const mb_value *gpu_grant)
{
    const mb_value *granted = mb_get(gpu_grant, "gpus");
    bool is_here = hwloc_topology_is_thissystem(topology);
    mb_value *description = mb_map();

    mb_set(description, "is_here", mb_bool(is_here));
    mb_set(
        description, "can_bind",
        mb_bool(!is_here || hwloc_topology_get_support(topology)->cpubind->set_thisproc_cpubind));
    mb_set(description, "cores", describe_cores(topology));
    mb_set(description, "gpu_vendor", mb_value_ref(mb_get(gpu_grant, "vendor")));

    mb_value *gpus = mb_set(description, "gpus", mb_list());
    for (size_t i = 0; i < mb_length(granted); i++) {
        mb_value *gpu = mb_append(gpus, mb_map());
        mb_set(gpu, "token", mb_value_ref(mb_get(mb_item(granted, i), "token")));
        mb_set(gpu, "near", cpus_near(topology, mb_get_text(mb_item(granted, i), "pci")));
    }
    return description;
}

mb_value *mb_topology_gpus(mb_topology *topology)
{
    mb_value *gpus = mb_list();
    int n_nvidia = 0, n_amd = 0;

    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
        const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
        int pci_class = pci->class_id >> 8;
        bool is_nvidia = pci->vendor_id == PCI_VENDOR_NVIDIA;
        if ((!is_nvidia && pci->vendor_id != PCI_VENDOR_AMD) ||
            (pci_class != PCI_CLASS_DISPLAY && pci_class != PCI_CLASS_ACCELERATOR))
            continue;

        mb_value *gpu = mb_append(gpus, mb_map());
        mb_set(gpu, "vendor", mb_string(is_nvidia ? "nvidia" : "amd"));
        mb_set(gpu, "index", mb_int(is_nvidia ? n_nvidia++ : n_amd++));
        mb_set(gpu, "pci",
               mb_string_take(g_strdup_printf("%04x:%02x:%02x.%x", (unsigned)pci->domain, pci->bus,
                                              pci->dev, pci->func)));
    }
    return gpus;
}
