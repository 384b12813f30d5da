#include "store/pipeline_journal.h"

#include "util/json.h"
#include "util/number.h"

#define TIME_DECIMALS 4

const char *mb_step_status_name(mb_step_status status)
{
    static const char *const names[] = {[MB_STEP_UNRECORDED] = "",
                                        [MB_STEP_SUCCESS] = "success",
                                        [MB_STEP_FAILED] = "failed",
                                        [MB_STEP_BLOCKED] = "blocked",
                                        [MB_STEP_SKIPPED] = "skipped"};

    return names[status];
}

void mb_step_result_clear(mb_step_result *result)
{
    mb_value_unref(result->dimensions);
    mb_value_unref(result->arguments);
    mb_value_unref(result->outputs);
    mb_value_unref(result->blocked_by);
    mb_value_unref(result->artifacts);
    g_free(result->work_dir);
    g_free(result->stdout_path);
    g_free(result->stderr_path);
    g_free(result->problem);
}

mb_appender *mb_pipeline_journal_create(const mb_try *try, GError **error)
{
    return mb_appender_create(try, "step_id,execution_id,repetition", MB_EXECUTIONS_LOG, "", error);
}

static mb_value *seconds(uint64_t ns, bool is_known)
{
    return is_known ? mb_number(mb_format_seconds(ns, TIME_DECIMALS).text) : mb_null();
}

static mb_value *map_or_empty(const mb_value *map)
{
    return map ? mb_value_ref(map) : mb_map();
}

static mb_value *describe(const mb_step_result *result)
{
    static const char *const cache_names[] = {[MB_CACHE_NOT_APPLICABLE] = "not-applicable",
                                              [MB_CACHE_DISABLED] = "disabled",
                                              [MB_CACHE_MISS] = "miss",
                                              [MB_CACHE_HIT] = "hit"};
    bool has_exit_code = result->status == MB_STEP_SUCCESS || result->exit_code ||
                         (result->status == MB_STEP_FAILED && result->stdout_path);
    mb_value *execution = mb_map();

    mb_set(execution, "step_id", mb_string(result->run.step->id));
    mb_set(execution, "execution_id", mb_string(result->run.execution->id));
    mb_set(execution, "dimensions", map_or_empty(result->dimensions));
    mb_set(execution, "repetition", mb_int(result->run.repetition));
    mb_set(execution, "status", mb_string(mb_step_status_name(result->status)));
    mb_set(execution, "exit_code", has_exit_code ? mb_int(result->exit_code) : mb_null());
    mb_set(execution, "execution_time", seconds(result->execution_ns, result->execution_ns > 0));
    mb_set(execution, "materialization_time",
           seconds(result->materialization_ns, result->materialization_ns > 0));
    mb_set(execution, "total_time", seconds(result->total_ns, true));
    mb_set(execution, "cache", mb_string(cache_names[result->cache]));
    mb_set(execution, "arguments", map_or_empty(result->arguments));
    mb_set(execution, "outputs", map_or_empty(result->outputs));
    mb_set(execution, "artifacts", map_or_empty(result->artifacts));
    mb_set(execution, "workdir", mb_string(result->work_dir ? result->work_dir : ""));
    mb_set(execution, "stdout", mb_string(result->stdout_path));
    mb_set(execution, "stderr", mb_string(result->stderr_path));
    mb_set(execution, "blocked_by",
           result->blocked_by ? mb_value_ref(result->blocked_by) : mb_list());
    return execution;
}

bool mb_pipeline_journal_append(mb_appender *journal, const mb_step_result *result,
                                const mb_measurement *measurement, GError **error)
{
    mb_short_text repetition = mb_format_padded(result->run.repetition, 1);
    const char *key[] = {result->run.step->id, result->run.execution->id, repetition.text, NULL};
    g_autoptr(mb_value) entry = mb_map();
    g_autoptr(GString) line = g_string_sized_new(1024);

    mb_set(entry, "execution", describe(result));
    if (result->problem)
        mb_set(entry, "problem", mb_string(result->problem));
    if (measurement) {
        const mb_outcome *outcome = &measurement->outcome;
        mb_set(entry, "wall_s", mb_number(mb_format_fixed(outcome->wall_ns / 1000, 6).text));
        if (outcome->measured && outcome->foreign_cpu > 0)
            mb_set(entry, "foreign_cpu", mb_number(mb_format_real(outcome->foreign_cpu).text));
    }
    mb_json_append(line, entry, MB_JSON_COMPACT, 0);
    return mb_appender_add(journal, key, measurement, g_string_append_c(line, '\n')->str, error);
}
