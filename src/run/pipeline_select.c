/* Decides what an attempt runs: what has not succeeded, and what that needs rebuilt. */
#include "run/pipeline_work.h"

#include "run/pipeline_artifacts.h"

static size_t upstream_task(const mb_pipeline_work *work, const mb_step_run *run, guint i)
{
    return mb_pipeline_upstream(work->pipeline, run->execution, run->step->upstream->pdata[i]).task;
}

size_t mb_pipeline_count_runs(const mb_pipeline_work *work, const mb_step_plan *plan)
{
    size_t n_runs = 0;

    for (size_t task = plan->first_task; task < plan->first_task + plan->n_tasks; task++)
        n_runs += mb_pipeline_will_run(work, task);
    return n_runs;
}

static bool has_upstream_to_run(const mb_pipeline_work *work, const mb_step_run *run)
{
    for (guint i = 0; i < run->step->upstream->len; i++) {
        if (mb_pipeline_will_run(work, upstream_task(work, run, i)))
            return true;
    }
    return false;
}

/* What has failed since `chain_start` has had its turn. */
static bool is_due(const mb_pipeline_work *work, const mb_step_run *run, unsigned chain_start)
{
    mb_step_entry entry = mb_pipeline_ledger_entry(work->ledger, run->task);

    if (run->execution->fate != MB_FATE_RUNS || entry.status == MB_STEP_SUCCESS)
        return false;
    return mb_step_is_unfinished(entry) || entry.try_after <= chain_start ||
           (entry.status == MB_STEP_BLOCKED && has_upstream_to_run(work, run));
}

static void mark_reused(mb_pipeline_work *work)
{
    for (size_t task = work->pipeline->n_tasks; task-- > 0;) {
        mb_step_run run = mb_pipeline_decode(work->pipeline, task);
        for (guint i = 0; work->roles[task] != MB_ROLE_NONE && i < run.step->upstream->len; i++) {
            size_t upstream = upstream_task(work, &run, i);
            if (work->roles[upstream] == MB_ROLE_NONE &&
                mb_pipeline_ledger_entry(work->ledger, upstream).status == MB_STEP_SUCCESS)
                work->roles[upstream] = MB_ROLE_REUSED;
        }
    }
}

/* What is reused counts too, since it may be gone by the time that the job starts. */
static void add_needs(const mb_pipeline_work *work, const mb_step_run *run, mb_needs *needs)
{
    const mb_step_plan *plan = run->execution->plan;
    const mb_demand *demand = &run->execution->demand;
    /* -j is a promise for the measuring step; earlier ones run as many at once as fit. */
    bool as_many_as_fit = plan->request_is_swept ||
                          run->step->index + 1 < work->pipeline->n_steps ||
                          plan->n_running * run->step->repeat == 1;

    mb_needs_add(needs, demand, as_many_as_fit, mb_get(run->step->source, "resources"));
    if (work->roles[run->task] == MB_ROLE_SELECTED && run->step->kind != MB_STEP_CARDS)
        needs->n_launches += 1 + (run->repetition == 1 ? demand->warmup : 0);
}

bool mb_pipeline_select(mb_work *base, unsigned chain_start, mb_needs *needs, GError **error)
{
    mb_pipeline_work *work = (mb_pipeline_work *)base;

    base->n_selected = 0;
    for (size_t task = 0; task < work->pipeline->n_tasks; task++) {
        mb_step_run run = mb_pipeline_decode(work->pipeline, task);
        work->roles[task] = is_due(work, &run, chain_start) ? MB_ROLE_SELECTED : MB_ROLE_NONE;
        base->n_selected += work->roles[task] == MB_ROLE_SELECTED;
    }
    mark_reused(work);
    for (size_t task = 0; needs && task < work->pipeline->n_tasks; task++) {
        mb_step_run run = mb_pipeline_decode(work->pipeline, task);
        if (work->roles[task] != MB_ROLE_NONE)
            add_needs(work, &run, needs);
    }
    return true;
}

/* Clusters purge scratch file by file, and a rebuild can be killed halfway, so a folder that
 * merely exists proves nothing. */
static bool is_intact(const mb_pipeline_work *work, size_t task)
{
    mb_step_run run = mb_pipeline_decode(work->pipeline, task);
    g_autoptr(mb_value) line = mb_pipeline_ledger_line(work->ledger, task);
    const mb_value *recorded = mb_get(mb_get(line, "execution"), "artifacts");
    g_autofree char *work_dir = mb_step_work_dir(work->scratch, &run);
    g_auto(mb_harvest) harvest = {0};

    if (!mb_harvest_gather(&harvest, work, &run, NULL) ||
        (mb_pipeline_names_scratch(work, mb_get(mb_get(line, "execution"), "outputs")) &&
         !g_file_test(work_dir, G_FILE_TEST_IS_DIR)))
        return false;
    for (size_t i = 0; i < mb_length(harvest.artifacts); i++) {
        const mb_value *before = mb_get(recorded, mb_text(mb_key(harvest.artifacts, i)));
        if (!mb_value_equal(mb_get(before, "sha256"),
                            mb_get(mb_item(harvest.artifacts, i), "sha256")))
            return false;
    }
    return true;
}

static void rebuild(mb_pipeline_work *work, size_t task)
{
    work->roles[task] = MB_ROLE_REBUILT;
    work->base.n_selected++;
}

static void rebuild_missing(mb_pipeline_work *work, bool *inspected)
{
    for (size_t task = work->pipeline->n_tasks; task-- > 0;) {
        mb_step_run run = mb_pipeline_decode(work->pipeline, task);
        for (guint i = 0; mb_pipeline_will_run(work, task) && i < run.step->upstream->len; i++) {
            size_t upstream = upstream_task(work, &run, i);
            if (work->roles[upstream] == MB_ROLE_REUSED && !inspected[upstream] &&
                !is_intact(work, upstream))
                rebuild(work, upstream);
            inspected[upstream] = true;
        }
    }
}

/* A step may have worked inside an upstream artifact, and that work goes when it is rebuilt. */
static void rebuild_outdated(mb_pipeline_work *work)
{
    for (size_t task = 0; task < work->pipeline->n_tasks; task++) {
        mb_step_run run = mb_pipeline_decode(work->pipeline, task);
        guint32 own_try = mb_pipeline_ledger_entry(work->ledger, task).try_after;
        for (guint i = 0; work->roles[task] == MB_ROLE_REUSED && i < run.step->upstream->len; i++) {
            size_t upstream = upstream_task(work, &run, i);
            if (mb_pipeline_will_run(work, upstream) ||
                mb_pipeline_ledger_entry(work->ledger, upstream).try_after > own_try)
                rebuild(work, task);
        }
    }
}

void mb_pipeline_select_rebuilds(mb_pipeline_work *work)
{
    g_autofree bool *inspected = g_new0(bool, work->pipeline->n_tasks);
    guint64 n_before;

    do {
        rebuild_missing(work, inspected);
        n_before = work->base.n_selected;
        rebuild_outdated(work);
    } while (work->base.n_selected > n_before);
}
