/* What would make two of a step's results land in one column or one file. */
#include "plan/pipeline.h"

#include <string.h>

#include "plan/columns.h"

static bool check_column_names(const mb_pipeline *pipeline, const mb_step *step, GError **error)
{
    static const char *const in_timings[] = {
        "step_id", "execution_id",   "repetition",           "status",     "exit_code",
        "cache",   "execution_time", "materialization_time", "total_time", NULL};
    static const char *const in_summary[] = {"n_successful", "n_failed",   "n_blocked", "n_skipped",
                                             "n_completed",  "n_expected", "complete",  NULL};
    const char *const *in_results = in_timings + 1, *word = "a dimension";
    g_autoptr(mb_value) dimensions = mb_pipeline_point(pipeline, step, 0);

    return (step->index > 0 ||
            mb_check_columns(in_timings, pipeline->test->matrix, word, NULL, NULL, error)) &&
           mb_check_columns(in_results, dimensions, word, step->outputs, NULL, error) &&
           (step->repeat == 1 ||
            mb_check_columns(in_summary, dimensions, word, NULL, step->stats, error));
}

/* Each maps VERSION/PATH to the execution that publishes there, or somewhere below. */
typedef struct {
    GHashTable *copies, *folders;
} destinations;

/* Returns the execution that is in the way, if there is one. */
static const mb_execution *claim(const destinations *taken, char *path,
                                 const mb_execution *execution)
{
    const mb_execution *rival = g_hash_table_lookup(taken->folders, path);

    rival = rival ? rival : g_hash_table_lookup(taken->copies, path);
    g_hash_table_insert(taken->copies, g_strdup(path), (void *)execution);
    for (char *slash; !rival && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        rival = g_hash_table_lookup(taken->copies, path);
        g_hash_table_insert(taken->folders, g_strdup(path), (void *)execution);
    }
    return rival;
}

static bool fail_collision(const mb_pipeline *pipeline, const mb_value *template, const char *name,
                           const mb_execution *first, const mb_execution *second, GError **error)
{
    g_autoptr(mb_value) a = mb_pipeline_point(pipeline, first->plan->step, first->point);
    g_autoptr(mb_value) b = mb_pipeline_point(pipeline, first->plan->step, second->point);

    for (size_t i = 0; i < mb_length(a); i++) {
        const char *dimension = mb_text(mb_key(a, i));
        if (!mb_value_equal(mb_item(a, i), mb_item(b, i)))
            return mb_fail_at(error, template,
                              "two executions would publish to '%s'; put ${{ matrix.%s%s }} in the "
                              "name",
                              name, dimension, mb_get(mb_item(a, i), "id") ? ".id" : "");
    }
    return mb_fail_at(error, template,
                      "'%s' collides with another published artifact; give each its own name",
                      name);
}

static bool check_artifact(const mb_pipeline *pipeline, const mb_execution *execution,
                           const mb_value *artifact, const destinations *taken, GError **error)
{
    g_autofree char *path = mb_pipeline_artifact(pipeline, execution, artifact, "path", error);

    if (!path || !mb_get_text(artifact, "publish"))
        return path != NULL;

    g_autofree char *name = mb_pipeline_artifact(pipeline, execution, artifact, "publish", error);
    if (!name)
        return false;

    g_autofree char *destination =
        g_strconcat(mb_pipeline_version(pipeline, execution), "/", name, NULL);
    const mb_execution *rival = claim(taken, destination, execution);
    return !rival ||
           fail_collision(pipeline, mb_get(artifact, "publish"), name, rival, execution, error);
}

bool mb_pipeline_check_step(const mb_pipeline *pipeline, const mb_step_plan *plan, GError **error)
{
    g_autoptr(GHashTable) copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const mb_value *artifacts = plan->step->artifacts;

    for (guint i = 0; i < plan->executions->len; i++) {
        const mb_execution *execution = plan->executions->pdata[i];
        for (size_t k = 0; execution->fate == MB_FATE_RUNS && k < mb_length(artifacts); k++) {
            if (!check_artifact(pipeline, execution, mb_item(artifacts, k),
                                &(destinations){copies, folders}, error))
                return false;
        }
    }
    return check_column_names(pipeline, plan->step, error);
}
