/* What an engines run shows before it runs, and after. */
#include "run/engines_work.h"

#include "util/number.h"

static const mb_status shown_statuses[] = {MB_FINISHED, MB_TIMEOUT, MB_MEMOUT, MB_ERRORED,
                                           MB_CRASHED};

void mb_engines_preview(const mb_work *base, const mb_needs *needs, const mb_value *layouts,
                        mb_value *document)
{
    const mb_engines_work *work = (const mb_engines_work *)base;
    const mb_value *slots = mb_get(mb_item(layouts, 0), "slots");
    mb_value *points = mb_set(document, "points", mb_list());

    for (guint i = 0; i < work->roster->tasks->len; i++) {
        if (!mb_engines_selects(work, i))
            continue;

        const char *const *fields = (const char *const *)mb_roster_at(work->roster, i)->fields;
        mb_value *point = mb_append(points, mb_map());
        mb_set(point, "engine", mb_string(fields[0]));
        mb_set(point, "parameters", mb_strings(fields + 1));
        mb_set(point, "command", mb_string_take(mb_engines_command_text(work, i)));
        mb_set(point, "slots", slots ? mb_value_ref(slots) : mb_list());
    }
}

typedef struct {
    gint64 n[MB_MEMOUT + 1];
    double finished_user_s;
} engine_total;

mb_value *mb_engines_report(const mb_work *base)
{
    const mb_engines_work *work = (const mb_engines_work *)base;
    const mb_engine *engines = &g_array_index(work->engines, mb_engine, 0);
    g_autofree engine_total *totals = g_new0(engine_total, work->engines->len);
    mb_value *report = mb_map(), *columns = mb_set(report, "columns", mb_list());
    mb_value *rows = mb_set(report, "rows", mb_list());

    for (guint i = 0; i < work->roster->tasks->len; i++) {
        const mb_roster_task *task = mb_roster_at(work->roster, i);
        const mb_engine *engine = mb_engine_of(work, i);
        if (!engine || !task->has_result)
            continue;
        totals[engine - engines].n[task->status]++;
        totals[engine - engines].finished_user_s += task->status == MB_FINISHED ? task->user_s : 0;
    }
    mb_append(columns, mb_string("engine"));
    for (size_t k = 0; k < G_N_ELEMENTS(shown_statuses); k++)
        mb_append(columns, mb_string(mb_status_name(shown_statuses[k])));
    mb_append(columns, mb_string("user s of finished"));
    for (guint i = 0; i < work->engines->len; i++) {
        mb_value *row = mb_append(rows, mb_list());
        mb_append(row, mb_string(engines[i].name));
        for (size_t k = 0; k < G_N_ELEMENTS(shown_statuses); k++)
            mb_append(row, mb_int(totals[i].n[shown_statuses[k]]));
        mb_append(row, mb_string(mb_format_rounded(totals[i].finished_user_s).text));
    }
    return report;
}
