#include "run/fleet.h"

#include <string.h>

#include "store/fingerprint.h"
#include "util/text.h"

static void free_node(void *data)
{
    mb_node *node = data;

    mb_machine_free(node->machine);
    g_ptr_array_unref(node->layouts);
    g_free(node->left_out);
    g_free(node);
}

static const mb_value *hardware_of(const mb_node *node)
{
    return mb_get(node->survey, "hardware");
}

static bool check_affinity(const mb_node *node, const mb_bitmap *wanted, const char *typed,
                           GError **error)
{
    g_autoptr(mb_machine) whole = mb_machine_new(mb_get(node->survey, "machine"), NULL);
    g_autoptr(mb_bitmap) granted = mb_machine_cpus(whole);
    g_autofree char *list = mb_bitmap_list(granted);

    return hwloc_bitmap_isincluded(wanted, granted) ||
           mb_fail(error, MB_ERROR_INVALID,
                   "--cpu-affinity asks for CPUs %s, but only %s are available; choose among those",
                   typed, list);
}

static bool lay_out(mb_node *node, const mb_fleet_options *options, const mb_bitmap *affinity,
                    GError **error)
{
    const mb_settings *settings = options->settings;

    if (affinity && !check_affinity(node, affinity, settings->cpu_affinity, error))
        return false;
    for (guint i = 0; i < options->needs->requests->len; i++) {
        const mb_need *need = &g_array_index(options->needs->requests, mb_need, i);
        mb_placement_policy policy = {.jobs = settings->jobs,
                                      .up_to = need->swept,
                                      .bind = settings->bind,
                                      .always_bind = affinity != NULL};
        GPtrArray *slots = mb_place_slots(node->machine, &need->request, &policy, error);
        if (!slots)
            return mb_blame(error, need->from);
        g_ptr_array_add(node->layouts, slots);
    }
    return true;
}

static bool add_nodes(mb_fleet *fleet, const mb_fleet_options *options, GError **error)
{
    const char *list = options->settings->cpu_affinity;
    g_autoptr(mb_bitmap) affinity = list ? mb_bitmap_parse(list) : NULL;

    if (list && (!affinity || hwloc_bitmap_iszero(affinity)))
        return mb_fail(error, MB_ERROR_INVALID,
                       "--cpu-affinity takes a list such as 0-3,8 or 0-15:2, not '%s'", list);
    for (size_t i = 0; i < mb_length(fleet->surveys); i++) {
        const mb_value *survey = mb_item(fleet->surveys, i);
        g_autoptr(GError) unfit = NULL;
        mb_node *node = g_new(mb_node, 1);
        *node =
            (mb_node){.name = mb_word(mb_get(survey, "name")),
                      .survey = survey,
                      .machine = mb_machine_new(mb_get(survey, "machine"), affinity),
                      .layouts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
        g_ptr_array_add(fleet->all_nodes, node);
        if (!lay_out(node, options, affinity, &unfit))
            node->left_out = g_strdup(unfit->message);
    }
    return true;
}

static int slot_size(const mb_node *node, guint layout)
{
    const mb_slot *slot = ((GPtrArray *)node->layouts->pdata[layout])->pdata[0];
    g_autoptr(mb_bitmap) cpus = mb_bitmap_parse(slot->cpus);

    return hwloc_bitmap_weight(cpus);
}

/* Equal nodes still measure differently if the job has more of one than of the other. */
static char *node_difference(const mb_node *model, const mb_node *node)
{
    char *difference = mb_hardware_difference(hardware_of(model), hardware_of(node), true);

    for (guint i = 0; !difference && i < node->layouts->len; i++) {
        if (slot_size(node, i) != slot_size(model, i))
            difference = g_strdup_printf("a repetition's share of CPUs is %d, not %d",
                                         slot_size(node, i), slot_size(model, i));
    }
    return difference;
}

/* The first of the largest group of equal nodes. */
static const mb_node *most_common(const GPtrArray *nodes)
{
    const mb_node *best = NULL;
    guint most = 0;

    for (guint i = 0; i < nodes->len && most * 2 < nodes->len; i++) {
        const mb_node *model = nodes->pdata[i];
        guint n = 0;
        for (guint k = i; !model->left_out && k < nodes->len; k++) {
            const mb_node *node = nodes->pdata[k];
            g_autofree char *difference = node->left_out ? NULL : node_difference(model, node);
            n += !node->left_out && !difference;
        }
        if (n > most) {
            most = n;
            best = model;
        }
    }
    return best;
}

static bool has_feature(const mb_value *described, const char *feature)
{
    const char *list = mb_get_text(described, "features");
    g_auto(GStrv) features = g_strsplit(list ? list : "", ",", -1);

    return g_strv_contains((const char *const *)features, feature);
}

/* Names a Slurm feature that the wanted node has and the other lacks. */
static char *constraint_hint(const mb_value *wanted, const mb_node *other)
{
    const char *list = mb_get_text(wanted, "features");
    g_auto(GStrv) features = g_strsplit(list ? list : "", ",", -1);

    for (char **feature = features; *feature; feature++) {
        if (!has_feature(other->survey, *feature))
            return g_strdup_printf("Ask for matching nodes with --constraint %s", *feature);
    }
    return g_strdup(mb_get(other->survey, "features")
                        ? "Ask for matching nodes with --partition or --constraint"
                        : "Retry on the same machine");
}

static void leave_out(mb_node *node, const char *unlike, const char *difference,
                      const mb_value *wanted)
{
    g_autofree char *hint = constraint_hint(wanted, node);

    node->left_out = g_strdup_printf("the hardware differs from that of %s: %s. Timings from both "
                                     "would not be comparable. %s, or add --force to mix them",
                                     unlike, difference, hint);
}

static void leave_out_unequal(const mb_fleet *fleet, const mb_fleet_options *options)
{
    const mb_try *reference = options->reference;

    for (guint i = 0; reference && i < fleet->all_nodes->len; i++) {
        mb_node *node = fleet->all_nodes->pdata[i];
        g_autofree char *difference = mb_hardware_difference(
            mb_get(reference->record, "hardware"), hardware_of(node),
            mb_try_ran_on_slurm(reference) && options->settings->backend == MB_BACKEND_SLURM);
        if (!difference)
            continue;
        g_free(node->left_out);
        leave_out(node, reference->name, difference,
                  mb_item(mb_get(reference->record, "nodes"), 0));
    }

    const mb_node *model = most_common(fleet->all_nodes);
    for (guint i = 0; model && i < fleet->all_nodes->len; i++) {
        mb_node *node = fleet->all_nodes->pdata[i];
        g_autofree char *difference = node->left_out ? NULL : node_difference(model, node);
        if (difference)
            leave_out(node, model->name, difference, model->survey);
    }
}

static bool choose_nodes(mb_fleet *fleet, const mb_warnings *warnings, GError **error)
{
    const mb_node *first = fleet->all_nodes->pdata[0];

    for (guint i = 0; i < fleet->all_nodes->len; i++) {
        if (!((mb_node *)fleet->all_nodes->pdata[i])->left_out)
            g_ptr_array_add(fleet->nodes, fleet->all_nodes->pdata[i]);
    }
    if (fleet->nodes->len == 0 && fleet->backend->reports_steps)
        return mb_fail(error, MB_ERROR_INVALID, "node %s: %s", first->name, first->left_out);
    if (fleet->nodes->len == 0)
        return mb_fail(error, MB_ERROR_INVALID, "%s", first->left_out);
    for (guint i = 0; i < fleet->all_nodes->len; i++) {
        const mb_node *node = fleet->all_nodes->pdata[i];
        if (node->left_out)
            mb_warn(warnings, "node %s is left out: %s", node->name, node->left_out);
    }
    return true;
}

static void warn_of_mixed_kinds(const mb_node *node, const mb_warnings *warnings)
{
    int seen = -1;

    for (guint i = 0; i < node->layouts->len; i++) {
        int kind = ((mb_slot *)((GPtrArray *)node->layouts->pdata[i])->pdata[0])->core_kind;
        if (kind >= 0 && seen >= 0 && kind != seen) {
            mb_warn(warnings, "some points run on slower cores than others, since they do not fit "
                              "on the fastest kind; see --dry-run, and choose one kind with "
                              "--cpu-affinity");
            return;
        }
        seen = kind >= 0 ? kind : seen;
    }
}

mb_fleet *mb_fleet_take(mb_backend *backend, const mb_fleet_options *options,
                        const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_fleet) fleet = g_new(mb_fleet, 1);
    mb_backend_plan plan = {
        .options = {.assigns_gpus = mb_needs_per_node(options->needs, 1).gpus > 0,
                    .limits_memory = options->needs->memory_bytes > 0,
                    .skips_toolchain = options->skips_toolchain,
                    .planning_only = options->planning_only},
        .shared_paths = options->shared_paths,
        .n_launches = options->needs->n_launches};

    *fleet = (mb_fleet){.backend = backend,
                        .needs = options->needs,
                        .jobs = options->settings->jobs,
                        .surveys = backend->ops->survey(backend, &plan, warnings, error),
                        .all_nodes = g_ptr_array_new_with_free_func(free_node),
                        .nodes = g_ptr_array_new()};
    if (!fleet->surveys || !add_nodes(fleet, options, error))
        return NULL;
    if (!options->force)
        leave_out_unequal(fleet, options);
    if (!choose_nodes(fleet, warnings, error))
        return NULL;
    warn_of_mixed_kinds(fleet->nodes->pdata[0], warnings);
    return g_steal_pointer(&fleet);
}

void mb_fleet_free(mb_fleet *fleet)
{
    if (!fleet)
        return;
    g_ptr_array_unref(fleet->nodes);
    g_ptr_array_unref(fleet->all_nodes);
    mb_value_unref(fleet->surveys);
    fleet->backend->ops->free(fleet->backend);
    g_free(fleet);
}

const GPtrArray *mb_fleet_slots(const mb_fleet *fleet, const mb_node *node,
                                const mb_request *request)
{
    return node->layouts->pdata[mb_needs_find(fleet->needs, request)];
}
