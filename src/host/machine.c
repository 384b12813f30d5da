#include "host/machine.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CPU_INDEX 65535

char *mb_bitmap_list(const mb_bitmap *bitmap)
{
    size_t size = (size_t)hwloc_bitmap_list_snprintf(NULL, 0, bitmap) + 1;
    char *list = g_malloc0(size);

    hwloc_bitmap_list_snprintf(list, size, bitmap);
    return list;
}

static bool take_index(const char **cursor, unsigned long *index)
{
    char *end;

    if (!g_ascii_isdigit(**cursor))
        return false;
    *index = strtoul(*cursor, &end, 10);
    *cursor = end;
    return *index <= MAX_CPU_INDEX;
}

static bool take_after(const char **cursor, char mark, unsigned long *index)
{
    if (**cursor != mark)
        return true;
    ++*cursor;
    return take_index(cursor, index);
}

/* hwloc's own reader knows no strides, and reads "010" as octal. */
mb_bitmap *mb_bitmap_parse(const char *list)
{
    g_autoptr(mb_bitmap) bitmap = hwloc_bitmap_alloc();

    while (list && *list) {
        unsigned long first, last, stride = 1;
        if (!take_index(&list, &first))
            return NULL;
        last = first;
        if (!take_after(&list, '-', &last) || !take_after(&list, ':', &stride) || last < first ||
            stride == 0 || !strchr(", ", *list))
            return NULL;
        for (unsigned long index = first; index <= last; index += stride)
            hwloc_bitmap_set(bitmap, (unsigned)index);
        list += strspn(list, ", ");
    }
    return g_steal_pointer(&bitmap);
}

static mb_bitmap *read_list(const mb_value *map, const char *key)
{
    mb_bitmap *bitmap = mb_bitmap_parse(mb_get_text(map, key));

    return bitmap ? bitmap : hwloc_bitmap_alloc();
}

static void add_core(mb_machine *machine, const mb_value *description, const mb_bitmap *allowed)
{
    g_autoptr(mb_bitmap) cpus = read_list(description, "cpus");

    if (allowed)
        hwloc_bitmap_and(cpus, cpus, allowed);
    if (hwloc_bitmap_iszero(cpus))
        return;

    mb_bitmap *numa = read_list(description, "numa");
    machine->cores[machine->n_cores++] =
        (mb_core){.cpus = g_steal_pointer(&cpus),
                  .numa = numa,
                  .l3 = (int)mb_get_int(description, "l3", -1),
                  .numa_group = hwloc_bitmap_first(numa),
                  .package = (int)mb_get_int(description, "package", -1),
                  .kind = (int)mb_get_int(description, "kind", 0)};
}

mb_machine *mb_machine_new(const mb_value *description, const mb_bitmap *allowed)
{
    const mb_value *cores = mb_get(description, "cores"), *gpus = mb_get(description, "gpus");
    mb_machine *machine = g_new0(mb_machine, 1);

    machine->cores = g_new0(mb_core, mb_length(cores) + 1);
    for (size_t i = 0; i < mb_length(cores); i++)
        add_core(machine, mb_item(cores, i), allowed);
    machine->n_gpus = mb_length(gpus);
    machine->gpus = g_new0(mb_gpu, machine->n_gpus + 1);
    for (size_t i = 0; i < machine->n_gpus; i++) {
        mb_gpu *gpu = &machine->gpus[i];
        gpu->token = g_strdup(mb_word(mb_get(mb_item(gpus, i), "token")));
        gpu->near = read_list(mb_item(gpus, i), "near");
        if (hwloc_bitmap_iszero(gpu->near))
            hwloc_bitmap_fill(gpu->near);
    }
    machine->gpu_vendor =
        g_strcmp0(mb_get_text(description, "gpu_vendor"), "amd") == 0 ? MB_AMD : MB_NVIDIA;
    machine->can_bind = mb_is_true(mb_get(description, "can_bind"));
    return machine;
}

void mb_machine_free(mb_machine *machine)
{
    if (!machine)
        return;
    for (size_t i = 0; i < machine->n_cores; i++) {
        hwloc_bitmap_free(machine->cores[i].cpus);
        hwloc_bitmap_free(machine->cores[i].numa);
    }
    for (size_t i = 0; i < machine->n_gpus; i++) {
        g_free(machine->gpus[i].token);
        hwloc_bitmap_free(machine->gpus[i].near);
    }
    g_free(machine->cores);
    g_free(machine->gpus);
    g_free(machine);
}

mb_bitmap *mb_machine_cpus(const mb_machine *machine)
{
    mb_bitmap *cpus = hwloc_bitmap_alloc();

    for (size_t i = 0; i < machine->n_cores; i++)
        hwloc_bitmap_or(cpus, cpus, machine->cores[i].cpus);
    return cpus;
}
