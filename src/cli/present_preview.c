#include "cli/present.h"

#include "cli/console.h"
#include "config/sweep_test.h"
#include "host/hardware.h"
#include "host/software.h"
#include "util/text.h"

/* A list's items, or a mapping's as key=value. */
static char *flatten(const mb_value *value)
{
    g_autoptr(GPtrArray) parts = mb_texts_new();

    if (mb_is_scalar(value))
        return g_strdup(mb_text(value) ? mb_text(value) : "");
    for (size_t i = 0; i < mb_length(value); i++) {
        if (mb_kind_of(value) == MB_MAP && !g_str_equal(mb_text(mb_key(value, i)), MB_NO_VERSION))
            mb_texts_add(parts, "%s=%s", mb_text(mb_key(value, i)), mb_word(mb_item(value, i)));
        else
            mb_texts_add(parts, "%s", mb_word(mb_item(value, i)));
    }
    return mb_texts_join(parts, ", ");
}

static void print_layout(const mb_value *layout, FILE *stream)
{
    const mb_value *slots = mb_get(layout, "slots"), *map = mb_get(layout, "map");
    g_autoptr(GString) request = g_string_new(NULL);

    for (const char *const *key = (const char *[]){"cores", "gpus", "core_kind", NULL}; *key;
         key++) {
        if (mb_get(layout, *key))
            g_string_append_printf(request, " %s=%s", *key, mb_get_text(layout, *key));
    }
    mb_print_line(stream, "Slots%s%s%s:", request->len ? " for" : "", request->str,
                  mb_is_true(mb_get(layout, "bound")) ? "" : " (not bound)");
    for (size_t i = 0; i < mb_length(slots); i++) {
        const mb_value *slot = mb_item(slots, i);
        const char *numa = mb_get_text(slot, "numa");
        g_autofree char *gpus = flatten(mb_get(slot, "gpus"));
        mb_print_line(stream, "  slot %zu: CPUs %s%s%s%s%s", i, mb_get_text(slot, "cpus"),
                      *numa ? "; NUMA " : "", numa, *gpus ? "; GPUs " : "", gpus);
    }
    for (size_t i = 0; i < mb_length(map); i++)
        mb_print_line(stream, "  %s", mb_text(mb_item(map, i)));
}

static void print_step(const mb_value *step, FILE *stream)
{
    static const char *const facts[][2] = {{"dimensions", "Dimensions"},
                                           {"condition", "Condition"},
                                           {"upstream", "Upstream"},
                                           {"cached", "Cached"},
                                           {"artifacts", "Artifacts"}};
    guint64 n_executions = (guint64)mb_get_int(step, "n_executions", 0);

    mb_print_line(stream, "Step %s: %s %s", mb_get_text(step, "id"), mb_get_text(step, "kind"),
                  mb_get_text(step, "target"));
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autofree char *text = flatten(mb_get(step, facts[i][0]));
        if (*text)
            mb_print_line(stream, "  %s: %s", facts[i][1], text);
    }
    mb_print_line(stream,
                  "  Runs: %s (%" G_GUINT64_FORMAT " execution%s x %s): %s eligible, %s skipped, "
                  "%s to run now",
                  mb_get_text(step, "n_runs"), n_executions, mb_plural(n_executions),
                  mb_get_text(step, "repeat"), mb_get_text(step, "n_eligible"),
                  mb_get_text(step, "n_skipped"), mb_get_text(step, "n_planned"));
}

void mb_present_preview(const mb_value *preview, FILE *stream)
{
    static const char *const sections[][2] = {
        {"note", "Note"},           {"test_name", "Test"},
        {"script", "Script"},       {"backend", "Backend"},
        {"job", "Slurm job"},       {"mg_versions", "Versions"},
        {"run_dirs", "Scratch"},    {"run_dir", "Results"},
        {"inputs", "Inputs"},       {"proc_cards", "Proc cards"},
        {"outputs", "Outputs"},     {"stats", "Stats"},
        {"artifacts", "Artifacts"}, {"n_points", "Matrix points"},
    };
    const mb_value *points = mb_get(preview, "points"), *layouts = mb_get(preview, "placement");
    guint64 n_planned = (guint64)mb_get_int(preview, "n_planned", 0);
    size_t n_commands = (size_t)mb_get_int(preview, "n_commands", (gint64)mb_length(points));

    mb_print_line(stream, "Dry run: nothing is written.");
    if (mb_length(mb_get(preview, "hardware")) > 0) {
        g_autofree char *hardware = mb_hardware_describe(mb_get(preview, "hardware"));
        g_autofree char *software = mb_software_describe(mb_get(preview, "software"));
        mb_print_line(stream, "Host: %s", hardware);
        mb_print_line(stream, "Toolchain: %s", software);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autofree char *text = flatten(mb_get(preview, sections[i][0]));
        if (*text)
            mb_print_line(stream, "%s: %s", sections[i][1], text);
    }
    for (size_t i = 0; i < mb_length(layouts); i++)
        print_layout(mb_item(layouts, i), stream);
    if (!layouts && n_planned > 0)
        mb_print_line(stream,
                      "Slots: chosen on the job's nodes; to see them now, set HWLOC_XMLFILE "
                      "to a node's topology");
    for (size_t i = 0; i < mb_length(mb_get(preview, "steps")); i++)
        print_step(mb_item(mb_get(preview, "steps"), i), stream);
    if (points)
        mb_print_line(stream,
                      "%zu command%s, %" G_GUINT64_FORMAT " repetition%s in all:", n_commands,
                      mb_plural(n_commands), n_planned, mb_plural(n_planned));
    for (size_t i = 0; i < mb_length(points); i++)
        fprintf(stream, "  %s\n", mb_get_text(mb_item(points, i), "command"));
    if (n_commands > mb_length(points))
        mb_print_line(stream, "  ... and %zu more", n_commands - mb_length(points));
}
