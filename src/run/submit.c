#include "run/submit.h"

#include <string.h>
#include <sys/stat.h>

#include "slurm/client.h"
#include "util/files.h"
#include "util/process.h"
#include "util/signals.h"
#include "util/text.h"
#include "util/yaml_read.h"

#define MAX_SUBMISSIONS 3
#define LOOKUP_PATIENCE_NS (120 * MB_SECOND)
/* For madbench, srun and the worker, beside the repetitions. */
#define OWN_MEMORY_MB 256

mb_value *mb_job_shape(const mb_settings *settings, const mb_needs *needs)
{
    mb_request per_node = mb_needs_per_node(needs, settings->jobs);
    guint64 memory_mb = (needs->memory_bytes + (1 << 20) - 1) >> 20;
    const char *const texts[][2] = {
        {"partition", settings->slurm.partition},
        {"account", settings->slurm.account},
        {"qos", settings->slurm.qos},
        {"constraint", settings->slurm.constraint},
        {"reservation", settings->slurm.reservation},
        {"gpu_type", settings->slurm.gpu_type},
    };
    mb_value *shape = mb_map();

    mb_set(shape, "nodes", mb_int(settings->slurm.nodes));
    mb_set(shape, "exclusive", mb_bool(settings->slurm.exclusive));
    mb_set(shape, "cores",
           mb_int(settings->bind || !settings->slurm.exclusive ? per_node.cores : 1));
    mb_set(shape, "smt", per_node.smt == MB_SMT_ON ? mb_bool(true) : NULL);
    mb_set(shape, "gpus", per_node.gpus > 0 ? mb_int(per_node.gpus) : NULL);
    if (memory_mb && !settings->slurm.exclusive)
        mb_set(shape, "memory_mb", mb_int((gint64)(memory_mb * settings->jobs + OWN_MEMORY_MB)));
    mb_set(shape, "minutes", settings->slurm.minutes ? mb_int(settings->slurm.minutes) : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        mb_set(shape, texts[i][0], texts[i][1] ? mb_string(texts[i][1]) : NULL);
    return shape;
}

static bool explain_refusal(GError **error, const mb_value *shape, const mb_value *cluster)
{
    const mb_value *partitions = mb_get(cluster, "partitions");
    g_autoptr(GPtrArray) asked = mb_texts_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    if (!error || (*error)->code != MB_ERROR_INVALID)
        return false;
    for (size_t i = 0; i < mb_length(shape); i++)
        mb_texts_add(asked, "%s=%s", mb_text(mb_key(shape, i)), mb_word(mb_item(shape, i)));
    for (size_t i = 0; i < mb_length(partitions); i++)
        g_ptr_array_add(names, (char *)mb_text(mb_key(partitions, i)));

    g_autoptr(GError) refusal = g_steal_pointer(error);
    g_autofree char *asked_text = mb_texts_join(asked, " ");
    g_autofree char *names_text = mb_texts_join(names, ", ");
    return mb_fail(error, MB_ERROR_INVALID,
                   "%s. It asks for %s (cores and GPUs per node). The partitions are %s; "
                   "'madbench doctor' shows what they offer",
                   refusal->message, asked_text, names_text);
}

/* NULL if the shape names several. */
static const mb_value *partition_of(const mb_value *shape, const mb_value *cluster)
{
    const mb_value *partitions = mb_get(cluster, "partitions");

    if (mb_get(shape, "partition"))
        return mb_get(partitions, mb_get_text(shape, "partition"));
    for (size_t i = 0; i < mb_length(partitions); i++) {
        if (mb_is_true(mb_get(mb_item(partitions, i), "default")))
            return mb_item(partitions, i);
    }
    return NULL;
}

/* Slurm would take such a job, and leave it pending for ever. A QOS may lift the limits. */
static bool check_partition_limits(const mb_value *shape, const mb_value *cluster, GError **error)
{
    const mb_value *partition = mb_get(shape, "qos") ? NULL : partition_of(shape, cluster);

    if (mb_get_int(shape, "minutes", 0) > mb_get_int(partition, "max_minutes", G_MAXINT64))
        return mb_fail(
            error, MB_ERROR_INVALID,
            "the job would never start (PartitionTimeLimit): it asks for %s minutes, and "
            "the partition allows %s. Lower --time; the sweep goes on in further jobs",
            mb_get_text(shape, "minutes"), mb_get_text(partition, "max_minutes"));
    if (mb_get_int(shape, "nodes", 0) > mb_get_int(partition, "max_nodes", G_MAXINT64))
        return mb_fail(error, MB_ERROR_INVALID,
                       "the job would never start (PartitionNodeLimit): it asks for %s nodes, and "
                       "the partition allows %s. Lower --nodes",
                       mb_get_text(shape, "nodes"), mb_get_text(partition, "max_nodes"));
    return true;
}

/* Time enough to stop, close the try and submit the next. Slurm may warn 30 s earlier still. */
static gint64 warning_seconds(const mb_value *shape, const mb_value *cluster)
{
    const mb_value *partition = partition_of(shape, cluster);
    gint64 usual =
        mb_get_int(partition, "default_minutes", mb_get_int(partition, "max_minutes", 60));

    return CLAMP(mb_get_int(shape, "minutes", usual) * 3, 10, 120);
}

static char *batch_script(const mb_attempt *attempt)
{
    const mb_value *setup = attempt->settings->slurm.setup;
    g_autofree char *own_program = mb_own_program();
    g_autofree char *program = mb_shell_word(own_program);
    g_autofree char *root = mb_shell_word(attempt->work->workspace->root);
    g_autofree char *run = mb_shell_word(attempt->work->folder->dir);
    GString *script =
        g_string_new("#!/bin/bash\n"
                     "trap '' USR1\n"
                     "madbench_refuse() { echo \"madbench: error: $1\" >&2; exit 2; }\n");

    g_string_append_printf(
        script,
        "cd %s || madbench_refuse 'the node cannot see the workspace, which must "
        "be on a shared file system'\n",
        root);
    for (size_t i = 0; i < mb_length(setup); i++)
        g_string_append_printf(script,
                               "{\n%s\n} || madbench_refuse 'line %zu of slurm.setup failed'\n",
                               mb_text(mb_item(setup, i)), i + 1);
    g_string_append_printf(script, "cd %s && exec %s " MB_BATCH_COMMAND " %s\n", root, program,
                           run);
    return g_string_free(script, FALSE);
}

/* Kept for the jobs that carry on, whose node may not see the site profile. */
static char *keep_script(const mb_attempt *attempt, bool carries_on, GError **error)
{
    g_autofree char *path = mb_run_folder_job_script(attempt->work->folder);

    if (carries_on) {
        GString *kept = mb_file_read(path, MB_MAX_YAML_BYTES, error);
        return kept ? g_string_free(kept, FALSE) : NULL;
    }

    g_autofree char *script = batch_script(attempt);
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);
    if (!draft)
        return NULL;
    /* Setup lines may hold secrets. */
    fchmod(fileno(draft->stream), 0600);
    fputs(script, draft->stream);
    return mb_draft_commit(draft, error) ? g_steal_pointer(&script) : NULL;
}

static mb_value *find_by_token(const char *token, GError **error)
{
    g_autoptr(mb_value) request = mb_map();

    mb_set(request, "comment", mb_string(token));
    return mb_slurm_ask("job", request, error);
}

/* A submission that timed out may still have been queued, so look before sending it again. */
static gint64 submit_once_only(const mb_value *request, const mb_warnings *warnings, GError **error)
{
    uint64_t deadline_ns = mb_now_ns() + LOOKUP_PATIENCE_NS;
    int n_sent = 0;

    for (bool should_send = true;;) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(mb_value) job = should_send
                                      ? mb_slurm_ask("submit", request, &failure)
                                      : find_by_token(mb_get_text(request, "token"), &failure);
        n_sent += should_send;
        if (mb_get(job, "job_id"))
            return mb_get_int(job, "job_id", 0);
        if (should_send && failure && failure->code == MB_ERROR_UNREACHABLE)
            mb_warn(warnings, "%s; looking for the job before submitting it again",
                    failure->message);
        should_send = !failure;
        if (should_send && n_sent == MAX_SUBMISSIONS)
            mb_set_error(&failure, MB_ERROR_SYSTEM, "Slurm took none of %d submissions", n_sent);
        if (failure && (failure->code != MB_ERROR_UNREACHABLE || mb_now_ns() > deadline_ns ||
                        !mb_signals_sleep(2 * MB_SECOND))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return 0;
        }
    }
}

static bool send_job(mb_attempt *attempt, const mb_value *shape, const mb_value *cluster,
                     gint64 after_job, GError **error)
{
    const mb_work *work = attempt->work;
    mb_value *slurm = (mb_value *)mb_get(attempt->try->record, "slurm");
    g_autofree char *script = keep_script(attempt, after_job != 0, error);
    g_autofree char *output = mb_run_folder_job_output(work->folder, "%j");
    g_autoptr(mb_value) request = mb_map();

    if (!script)
        return false;
    mb_merge(request, shape);
    mb_set(request, "name", mb_string_take(g_strconcat("madbench-", work->name, NULL)));
    mb_set(request, "token_variable", mb_string(MB_SUBMISSION_VARIABLE));
    mb_set(request, "token", mb_value_ref(mb_get(slurm, "submission")));
    mb_set(request, "comment", mb_value_ref(mb_get(slurm, "submission")));
    mb_set(request, "script", mb_string(script));
    /* The output is named from the job's folder, so that a % in the path is no pattern. */
    mb_set(request, "work_dir", mb_string(work->folder->logs_dir));
    mb_set(request, "output", mb_string_take(g_path_get_basename(output)));
    mb_set(request, "warning_s", mb_int(warning_seconds(shape, cluster)));
    if (after_job)
        mb_set(request, "dependency",
               mb_string_take(g_strdup_printf("afterany:%" G_GINT64_FORMAT, after_job)));

    gint64 job_id = submit_once_only(request, &work->narrator->warnings, error);
    if (!job_id)
        return explain_refusal(error, shape, cluster);
    mb_set(slurm, "job_id", mb_int(job_id));
    return mb_try_save(attempt->try, error);
}

bool mb_submit(mb_attempt *attempt, gint64 after_job, GError **error)
{
    g_autoptr(mb_value) shape = mb_job_shape(attempt->settings, attempt->needs);
    g_autoptr(mb_value) cluster = mb_slurm_ask("cluster", NULL, error);
    g_autoptr(mb_value) forecast = cluster ? mb_slurm_ask("check", shape, error) : NULL;
    g_autoptr(mb_value) slurm = mb_map();
    g_autofree char *id = g_uuid_string_random();

    if (!forecast)
        return cluster && explain_refusal(error, shape, cluster);
    if (!check_partition_limits(shape, cluster, error))
        return false;
    mb_set(slurm, "job_id", mb_null());
    mb_set(slurm, "submission", mb_string_take(g_strconcat("madbench-", id, NULL)));
    if (!mb_attempt_open(attempt, slurm, error))
        return false;
    if (!after_job && mb_signals_received())
        mb_set_error(error, MB_ERROR_SYSTEM, "interrupted; no job was submitted");
    else if (send_job(attempt, shape, cluster, after_job, error))
        return true;
    mb_attempt_withdraw(attempt, false);
    return false;
}

mb_value *mb_job_of(const mb_run_folder *folder, const mb_try *try, GError **error)
{
    const char *token = mb_get_text(mb_get(try->record, "slurm"), "submission");

    if (!mb_try_job_id(try))
        return token ? find_by_token(token, error) : mb_map();

    g_autoptr(mb_value) job = mb_slurm_ask_about("job", mb_try_job_id(try), error);
    if (!job)
        return NULL;

    /* Job ids come round again, and a run may have been copied from another cluster. */
    bool is_ours = !token || strstr(mb_word(mb_get(job, "comment")), token) ||
                   g_str_has_suffix(mb_word(mb_get(job, "work_dir")), strrchr(folder->dir, '/'));
    return is_ours ? g_steal_pointer(&job) : mb_map();
}
