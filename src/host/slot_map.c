#include "host/slot_map.h"

const char *mb_kind_label(const mb_machine *machine, int kind)
{
    for (size_t i = 0; i < machine->n_cores; i++) {
        if (machine->cores[i].kind > kind)
            return "slower";
    }
    return "fastest";
}

static char *group_label(const mb_machine *machine, const mb_core *core)
{
    GString *label = g_string_new(NULL);
    bool is_hybrid = false;

    for (size_t i = 0; i < machine->n_cores; i++)
        is_hybrid |= machine->cores[i].kind != core->kind;
    if (core->package >= 0)
        g_string_append_printf(label, "package %-2d ", core->package);
    if (core->numa_group >= 0)
        g_string_append_printf(label, "NUMA %-2d ", core->numa_group);
    if (core->l3 >= 0)
        g_string_append_printf(label, "L3 %-3d ", core->l3);
    if (is_hybrid)
        g_string_append_printf(label, "%-8s", mb_kind_label(machine, core->kind));
    return g_string_free(label, FALSE);
}

static void append_core(GString *line, const GPtrArray *slots, size_t core)
{
    int width = slots->len > 100 ? 3 : slots->len > 10 ? 2 : 1;

    for (guint i = 0; i < slots->len; i++) {
        const mb_slot *slot = slots->pdata[i];
        if (hwloc_bitmap_iszero(slot->cores) || hwloc_bitmap_isset(slot->cores, (unsigned)core)) {
            g_string_append_printf(line, " %*u", width, i);
            return;
        }
    }
    g_string_append_printf(line, " %*s", width, ".");
}

mb_value *mb_slot_map(const mb_machine *machine, const GPtrArray *slots)
{
    mb_value *lines = mb_list();

    for (size_t core = 0; core < machine->n_cores;) {
        g_autofree char *label = group_label(machine, &machine->cores[core]);
        GString *line = g_string_append_c(g_string_new(label), '[');
        for (; core < machine->n_cores; core++) {
            g_autofree char *own = group_label(machine, &machine->cores[core]);
            if (!g_str_equal(own, label))
                break;
            append_core(line, slots, core);
        }
        mb_append(lines, mb_string_take(g_string_free(g_string_append(line, " ]"), FALSE)));
    }
    return lines;
}
