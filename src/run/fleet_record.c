#include "run/fleet_record.h"

#include "host/hardware.h"
#include "host/slot_map.h"
#include "host/software.h"
#include "util/text.h"

static mb_value *describe_slots(const GPtrArray *slots)
{
    mb_value *list = mb_list();

    for (guint i = 0; i < slots->len; i++) {
        const mb_slot *slot = slots->pdata[i];
        mb_value *entry = mb_append(list, mb_map());
        mb_set(entry, "cpus", mb_string(slot->cpus));
        mb_set(entry, "numa", mb_string(slot->numa));
        mb_set(entry, "gpus", mb_strings(mb_texts_vector(slot->gpu_tokens)));
    }
    return list;
}

mb_value *mb_fleet_layouts(const mb_fleet *fleet, bool with_maps)
{
    const mb_node *node = fleet->nodes->pdata[0];
    mb_value *layouts = mb_list();

    for (guint i = 0; i < node->layouts->len; i++) {
        const mb_request *request = &g_array_index(fleet->needs->requests, mb_need, i).request;
        const GPtrArray *slots = node->layouts->pdata[i];
        const mb_slot *first = slots->pdata[0];
        mb_value *layout = mb_append(layouts, mb_map());
        mb_set(layout, "cores", request->cores ? mb_int(request->cores) : NULL);
        mb_set(layout, "gpus", request->gpus == MB_ALL_GPUS ? NULL : mb_int(request->gpus));
        mb_set(layout, "bound", mb_bool(first->bound));
        mb_set(layout, "core_kind",
               first->core_kind < 0 ? NULL
                                    : mb_string(mb_kind_label(node->machine, first->core_kind)));
        mb_set(layout, "slots", describe_slots(slots));
        mb_set(layout, "map", with_maps && first->bound ? mb_slot_map(node->machine, slots) : NULL);
    }
    return layouts;
}

static char *granted_cpus(const mb_node *node)
{
    g_autoptr(mb_bitmap) cpus = mb_machine_cpus(node->machine);

    return mb_bitmap_list(cpus);
}

static GPtrArray *granted_gpus(const mb_node *node)
{
    GPtrArray *tokens = g_ptr_array_new();

    for (size_t i = 0; i < node->machine->n_gpus; i++)
        g_ptr_array_add(tokens, node->machine->gpus[i].token);
    return tokens;
}

static void record_nodes(const mb_fleet *fleet, bool used, mb_value *list)
{
    for (guint i = 0; i < fleet->all_nodes->len; i++) {
        const mb_node *node = fleet->all_nodes->pdata[i];
        if (used == (node->left_out != NULL))
            continue;

        g_autoptr(GPtrArray) gpus = granted_gpus(node);
        mb_value *entry = mb_append(list, mb_map());
        mb_set(entry, "name", mb_string(node->name));
        mb_set(entry, "cpus", mb_string_take(granted_cpus(node)));
        mb_set(entry, "gpus", mb_strings(mb_texts_vector(gpus)));
        mb_set(entry, "features", mb_value_ref(mb_get(node->survey, "features")));
        mb_set(entry, "left_out", used ? NULL : mb_string(node->left_out));
        mb_set(entry, "hardware", mb_value_ref(mb_get(node->survey, "hardware")));
    }
}

void mb_fleet_record(const mb_fleet *fleet, const mb_settings *settings, mb_value *record)
{
    const mb_node *first = fleet->nodes->pdata[0];
    const char *backend = mb_backend_name(settings->backend);
    mb_value *hardware = mb_set(record, "hardware", mb_map());

    mb_merge(hardware, mb_get(first->survey, "hardware"));
    if (settings->cpu_affinity) {
        g_autoptr(mb_bitmap) cpus = mb_machine_cpus(first->machine);
        mb_value *list = mb_set(hardware, "cpu_affinity", mb_list());
        MB_EACH_BIT (cpu, cpus)
            mb_append(list, mb_int(cpu));
    }
    mb_set(record, "software", mb_value_ref(mb_get(first->survey, "software")));
    mb_set(record, "cpu_settings", mb_value_ref(mb_get(first->survey, "cpu_settings")));
    mb_set(record, "placement", mb_fleet_layouts(fleet, false));
    if (fleet->needs->memory_bytes)
        mb_set(record, "memory_limit_method",
               mb_string(mb_get_text(first->survey, "cgroup") ? "cgroup" : "watch"));
    if (!fleet->backend->record)
        return;
    if (!mb_get(record, backend))
        mb_set(record, backend, mb_map());
    mb_merge((mb_value *)mb_get(record, backend), fleet->backend->record);

    mb_value *nodes = mb_set(record, "nodes", mb_list());
    record_nodes(fleet, true, nodes);
    record_nodes(fleet, false, nodes);
}

void mb_fleet_introduce(const mb_fleet *fleet, mb_narrator *narrator)
{
    const mb_node *first = fleet->nodes->pdata[0];
    g_autofree char *hardware = mb_hardware_describe(mb_get(first->survey, "hardware"));
    g_autofree char *software = mb_software_describe(mb_get(first->survey, "software"));

    for (guint i = 0; fleet->backend->record && i < fleet->nodes->len; i++) {
        const mb_node *node = fleet->nodes->pdata[i];
        g_autofree char *cpus = granted_cpus(node);
        mb_narrate(narrator, "Job %s grants %s: %zu core%s (CPUs %s), %zu GPU%s",
                   mb_word(mb_get(fleet->backend->record, "job_id")), node->name,
                   node->machine->n_cores, mb_plural(node->machine->n_cores), cpus,
                   node->machine->n_gpus, mb_plural(node->machine->n_gpus));
    }
    mb_narrate(narrator, "Host: %s", hardware);
    mb_narrate(narrator, "Toolchain: %s", software);
}
