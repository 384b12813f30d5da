#include "run/pipeline_turn.h"

#include "base/io.h"
#include "config/cards.h"
#include "config/reference.h"
#include "run/madgraph.h"
#include "run/outputs.h"
#include "run/pipeline_artifacts.h"
#include "run/staging.h"
#include "store/cache.h"
#include "store/sweep_paths.h"
#include "util/files.h"
#include "util/json.h"

void mb_turn_free(mb_turn *turn)
{
    if (!turn)
        return;
    mb_step_result_clear(&turn->result);
    mb_cache_key_clear(&turn->key);
    g_free(turn);
}

/* Returns true, since that is a result and not an error. */
static bool fail_run(mb_turn *turn, const char *problem)
{
    turn->result.status = MB_STEP_FAILED;
    turn->result.problem = g_strdup(problem);
    g_clear_pointer(&turn->result.outputs, mb_value_unref);
    return true;
}

static void warn(const mb_turn *turn, const char *what, const GError *why)
{
    g_autofree char *label = mb_pipeline_label(turn->work->pipeline, turn->result.run.task, false);

    mb_warn(&turn->work->base.narrator->warnings, "%s %s: %s", label, what, why->message);
}

static bool write_in_work_dir(const mb_turn *turn, const char *name, const char *text,
                              GError **error)
{
    g_autofree char *path = g_strconcat(turn->result.work_dir, "/", name, NULL);

    return mb_file_create(path, text, error);
}

bool mb_turn_reset_work_dir(const mb_turn *turn, GError **error)
{
    const char *work_dir = turn->result.work_dir;
    g_autofree char *arguments = mb_json_dump(turn->result.arguments, MB_JSON_INDENTED);

    return (mb_mkdir_new(work_dir) == 0 ||
            (mb_dir_remove(work_dir, error) && mb_dir_ensure(work_dir, error))) &&
           write_in_work_dir(turn, MB_ARGS_JSON, arguments, error);
}

static bool check_outputs(const mb_value *declared, const mb_value *outputs, GError **error)
{
    for (size_t i = 0; i < mb_length(declared); i++) {
        const char *name = mb_text(mb_key(declared, i));
        const mb_value *value = mb_get(outputs, name), *type = mb_item(declared, i);
        if (!value)
            return mb_fail(error, MB_ERROR_INVALID, "$MADBENCH_OUTPUT_FILE lacks the output '%s'",
                           name);
        if (!mb_output_has_type(value, type))
            return mb_fail(error, MB_ERROR_INVALID,
                           "the output '%s' is declared as %s, but is %.100s (%s)", name,
                           mb_text(type), mb_word(value), mb_kind_name(value));
    }
    for (size_t i = 0; i < mb_length(outputs); i++) {
        if (!mb_get(declared, mb_text(mb_key(outputs, i))))
            return mb_fail(error, MB_ERROR_INVALID,
                           "$MADBENCH_OUTPUT_FILE has '%.100s'; declare it under 'outputs', or "
                           "leave it out",
                           mb_text(mb_key(outputs, i)));
    }
    return true;
}

static bool succeed(mb_turn *turn, mb_harvest *harvest, GError **error)
{
    turn->result.status = MB_STEP_SUCCESS;
    turn->result.artifacts = mb_value_ref(harvest->artifacts);
    return mb_harvest_publish(harvest, turn->work, &turn->result.run, error);
}

/* A cache that cannot be written costs time in the next run, and nothing in this one. */
static void store(const mb_turn *turn, const mb_harvest *harvest)
{
    const mb_step_result *result = &turn->result;
    g_autoptr(GError) problem = NULL;
    g_autofree char *entry_dir = mb_keys_place_to_store(turn->keys, result, &turn->key, &problem);

    if (!entry_dir || !mb_cache_store(entry_dir, result->work_dir, harvest->members,
                                      result->outputs, harvest->digests, &problem))
        warn(turn, "is not stored in the cache", problem);
}

static bool collect(mb_turn *turn, GError **error)
{
    mb_step_result *result = &turn->result;
    g_auto(mb_harvest) harvest = {0};
    g_autoptr(GError) problem = NULL;

    if (!result->outputs)
        result->outputs = mb_map();
    if (!check_outputs(result->run.step->outputs, result->outputs, &problem) ||
        !mb_harvest_gather(&harvest, turn->work, &result->run, &problem))
        return fail_run(turn, problem->message);
    if (turn->key.entry_dir)
        store(turn, &harvest);
    return succeed(turn, &harvest, error);
}

static bool consult_cache(mb_turn *turn, GError **error)
{
    mb_step_result *result = &turn->result;
    g_autoptr(GError) problem = NULL;

    if (!mb_keys_find(turn->keys, result, &turn->key, &problem))
        warn(turn, "runs without the cache", problem);
    if (!turn->key.entry_dir)
        return true;
    result->cache = MB_CACHE_MISS;
    if (!g_file_test(turn->key.entry_dir, G_FILE_TEST_EXISTS))
        return true;

    uint64_t started_ns = mb_now_ns();
    g_autoptr(mb_value) outputs = mb_cache_restore(turn->key.entry_dir, result->work_dir);
    g_auto(mb_harvest) harvest = {0};
    if (!outputs || !check_outputs(result->run.step->outputs, outputs, NULL) ||
        !mb_harvest_gather(&harvest, turn->work, &result->run, NULL) ||
        !mb_cache_vouches_for(turn->key.entry_dir, outputs, harvest.digests))
        return mb_turn_reset_work_dir(turn, error);

    bool published = succeed(turn, &harvest, error);
    result->cache = MB_CACHE_HIT;
    result->outputs = g_steal_pointer(&outputs);
    result->materialization_ns = mb_now_ns() - started_ns + 1;
    return published;
}

static bool write_cards(mb_turn *turn, GError **error)
{
    uint64_t started_ns = mb_now_ns();
    g_autoptr(GString) proc_card = g_string_new(NULL);
    g_autoptr(GString) launch_card = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;

    if (!mb_cards_compose(turn->result.arguments, proc_card, launch_card, &problem))
        return fail_run(turn, problem->message);
    if (!write_in_work_dir(turn, MB_PROC_CARD, proc_card->str, error) ||
        !write_in_work_dir(turn, MB_LAUNCH_CARD, launch_card->str, error))
        return false;
    turn->result.execution_ns = mb_now_ns() - started_ns + 1;
    return collect(turn, error);
}

static const char *version_of(const mb_turn *turn)
{
    return mb_pipeline_version(turn->work->pipeline, turn->result.run.execution);
}

static const char *card_of(const mb_turn *turn)
{
    return mb_word(mb_get(turn->result.arguments, "proc_card"));
}

static char *generation_obstacle(const mb_turn *turn)
{
    if (g_path_is_absolute(card_of(turn)) && g_file_test(card_of(turn), G_FILE_TEST_IS_REGULAR))
        return mb_madgraph_absence(turn->work->base.workspace, version_of(turn));
    return g_strdup_printf("the proc card %s is not a file that MadGraph can reach; give it as "
                           "{input: PATH} or as an artifact",
                           card_of(turn));
}

/* What is cut off is recorded before anything runs, so there only the plan can tell. */
static mb_value *unsuccessful_upstream(const mb_turn *turn)
{
    const mb_step_run *run = &turn->result.run;
    mb_value *ids = mb_list();

    for (guint i = 0; i < run->step->upstream->len; i++) {
        mb_step_run upstream = mb_pipeline_upstream(turn->work->pipeline, run->execution,
                                                    run->step->upstream->pdata[i]);
        mb_step_entry entry = mb_pipeline_ledger_entry(turn->work->ledger, upstream.task);
        if (run->execution->fate == MB_FATE_CUT_OFF ? upstream.execution->fate != MB_FATE_RUNS
                                                    : entry.status != MB_STEP_SUCCESS)
            mb_append(ids, mb_string(upstream.step->id));
    }
    return ids;
}

static bool prepare(mb_turn *turn, GError **error)
{
    mb_step_result *result = &turn->result;
    mb_step_kind kind = result->run.step->kind;
    g_autoptr(GError) problem = NULL;

    result->cache = MB_CACHE_DISABLED;
    result->arguments = mb_pipeline_arguments(turn->work, result, &problem);
    if (!result->arguments)
        return fail_run(turn, problem->message);

    g_autofree char *obstacle = kind == MB_STEP_PROCESS ? generation_obstacle(turn) : NULL;
    if (obstacle) {
        result->exit_code = MB_EXIT_BLOCKED;
        return fail_run(turn, obstacle);
    }
    result->work_dir = mb_step_work_dir(turn->work->scratch, &result->run);
    if (!mb_turn_reset_work_dir(turn, error) || !consult_cache(turn, error))
        return false;
    if (result->status != MB_STEP_UNRECORDED)
        return true;
    if (kind == MB_STEP_CARDS)
        return write_cards(turn, error);
    result->stdout_path = mb_step_log(turn->try, &result->run, MB_STDOUT_LOG);
    result->stderr_path = mb_step_log(turn->try, &result->run, MB_STDERR_LOG);
    return true;
}

bool mb_turn_begin(mb_turn *turn, GError **error)
{
    mb_step_result *result = &turn->result;
    const mb_execution *execution = result->run.execution;
    uint64_t started_ns = mb_now_ns();

    result->dimensions =
        mb_pipeline_point(turn->work->pipeline, result->run.step, execution->point);
    if (execution->fate == MB_FATE_SKIPPED) {
        result->status = MB_STEP_SKIPPED;
        return true;
    }
    result->blocked_by = unsuccessful_upstream(turn);
    if (mb_length(result->blocked_by) > 0) {
        result->status = MB_STEP_BLOCKED;
        return true;
    }

    bool prepared = prepare(turn, error);
    result->total_ns = mb_now_ns() - started_ns;
    return prepared;
}

static char *process_dir(const mb_turn *turn)
{
    return g_build_filename(turn->result.work_dir, MB_PROCESS_WORKSPACE, NULL);
}

void mb_turn_describe(const mb_turn *turn, unsigned warmup, mb_order *order)
{
    const mb_pipeline_work *work = turn->work;
    const mb_step_result *result = &turn->result;
    const mb_step *step = result->run.step;

    if (step->kind == MB_STEP_PROCESS) {
        g_ptr_array_add(order->argv, mb_workspace_madgraph(work->base.workspace, version_of(turn)));
        g_ptr_array_add(order->argv, g_strdup(card_of(turn)));
        order->work_dir = process_dir(turn);
    } else {
        g_ptr_array_add(order->argv, g_strdup(mb_get_text(work->scripts, step->id)));
        for (size_t i = 0; i < mb_length(result->arguments); i++)
            g_ptr_array_add(order->argv, mb_argument_text(mb_item(result->arguments, i)));
        order->work_dir = g_strdup(result->work_dir);
    }
    order->stdout_path = g_strdup(result->stdout_path);
    order->stderr_path = g_strdup(result->stderr_path);
    if (mb_length(step->outputs) > 0)
        order->output_path = g_strconcat(result->work_dir, "/" MB_OUTPUT_JSON, NULL);

    GPtrArray *env = order->env;
    mb_add_repetition_variables(env, result->work_dir,
                                mb_format_padded(result->run.repetition, 2).text, warmup);
    mb_madgraph_add_variables(env, work->base.workspace, version_of(turn));
    g_ptr_array_add(env, g_strconcat("MADBENCH_INPUTS=", work->staged, NULL));
    g_ptr_array_add(env,
                    g_strconcat("MADBENCH_ARGS_FILE=", result->work_dir, "/" MB_ARGS_JSON, NULL));
    g_ptr_array_add(env, g_strconcat("MADBENCH_STEP_ID=", step->id, NULL));
    g_ptr_array_add(env, g_strconcat("MADBENCH_EXECUTION_ID=", result->run.execution->id, NULL));
    g_ptr_array_add(env, g_strdup("MADBENCH_PROCESSES"));
}

/* This machine made the work folder, so it may remember it as empty after another has filled it. */
static void await_artifacts(const mb_turn *turn)
{
    const mb_step_run *run = &turn->result.run;
    uint64_t deadline_ns = mb_now_ns() + MB_SHARED_FILE_PATIENCE_NS;

    for (size_t i = 0; i < mb_length(run->step->artifacts); i++) {
        g_autofree char *path =
            mb_step_artifact_path(turn->work, run, mb_text(mb_key(run->step->artifacts, i)), NULL);
        if (path)
            mb_path_await(path, deadline_ns);
    }
}

static bool judge(mb_turn *turn, const mb_measurement *measurement, const GString *output,
                  GError **error)
{
    mb_step_result *result = &turn->result;
    const mb_outcome *outcome = &measurement->outcome;
    g_autoptr(GError) problem = NULL;

    if (outcome->exit_code != 0)
        return fail_run(turn, outcome->start_errno ? g_strerror(outcome->start_errno) : NULL);
    if (result->run.step->kind == MB_STEP_PROCESS) {
        g_autofree char *dir = process_dir(turn);
        g_autofree char *fault = mb_madgraph_fault(
            turn->work->base.workspace,
            &(mb_generation){card_of(turn), dir, result->stdout_path, result->stderr_path},
            measurement);
        result->exit_code = fault ? MB_EXIT_BLOCKED : 0;
        if (fault)
            return fail_run(turn, fault);
    }
    if (mb_length(result->run.step->outputs) > 0 &&
        !(result->outputs = mb_outputs_parse(outcome, output, &problem)))
        return fail_run(turn, problem->message);
    if (measurement->slurm_step && g_strcmp0(measurement->node, g_getenv("SLURMD_NODENAME")) != 0)
        await_artifacts(turn);
    return collect(turn, error);
}

bool mb_turn_conclude(mb_turn *turn, const mb_measurement *measurement, const GString *output,
                      GError **error)
{
    uint64_t started_ns = mb_now_ns();

    turn->result.exit_code = measurement->outcome.exit_code;
    turn->result.execution_ns = measurement->outcome.wall_ns;

    bool judged = judge(turn, measurement, output, error);
    turn->result.total_ns += measurement->outcome.wall_ns + mb_now_ns() - started_ns;
    return judged;
}
