#include "slurm/steps.h"

#include <string.h>

#include "base/clock.h"
#include "slurm/client.h"
#include "util/files.h"
#include "util/json.h"
#include "util/number.h"
#include "util/process.h"
#include "util/signals.h"
#include "util/text.h"

#define SURVEY_TIMEOUT_NS (120 * MB_SECOND)
/* Sets the answer apart from what a site's task prolog prints. */
#define ANSWER_MARK "madbench-survey "

typedef struct {
    mb_backend base;
    gint64 job_id;
    char *worker;
} slurm_backend;

/* With --overlap and no limits of its own, a step has all that the job has on the node. The
 * worker then applies the slot; with --exact, Slurm would choose the cores. */
static void add_srun(const slurm_backend *slurm, const char *node, GPtrArray *argv)
{
    static const char *const words[] = {"srun",         "--nodes=1",       "--ntasks=1",
                                        "--overlap",    "--cpu-bind=none", "--mpi=none",
                                        "--export=ALL", "--chdir=/",       "--job-name=madbench"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_ptr_array_add(argv, g_strdup(words[i]));
    mb_texts_add(argv, "--jobid=%" G_GINT64_FORMAT, slurm->job_id);
    mb_texts_add(argv, "--nodelist=%s", node);
}

static void worker_command(const mb_backend *backend, const char *node, GPtrArray *argv)
{
    const slurm_backend *slurm = (const slurm_backend *)backend;

    add_srun(slurm, node, argv);
    g_ptr_array_add(argv, g_strdup(slurm->worker));
    if (backend->worker_per_task)
        g_ptr_array_add(argv, g_strdup("--once"));
}

static mb_node_health check_node(mb_backend *backend, const char *node)
{
    g_autoptr(mb_value) job = mb_slurm_ask_about("job", ((slurm_backend *)backend)->job_id, NULL);

    if (!job)
        return MB_NODE_UNKNOWN;
    return mb_is_true(mb_get(job, "alive")) && mb_get(mb_get(job, "nodes"), node) ? MB_NODE_UP
                                                                                  : MB_NODE_GONE;
}

static mb_worker_fate read_fate(const char *diagnostics)
{
    static const char *const memory_signs[] = {"Out Of Memory", "oom-kill", "oom_kill",
                                               "exceeded memory limit",
                                               "Exceeded job memory limit"};

    for (size_t i = 0; i < G_N_ELEMENTS(memory_signs); i++) {
        if (strstr(diagnostics, memory_signs[i]))
            return MB_WORKER_OUT_OF_MEMORY;
    }
    /* "*** STEP 7.2 ON n1 CANCELLED AT..." comes before any process is signalled. */
    return strstr(diagnostics, "*** STEP ") || strstr(diagnostics, "task 0: Killed")
               ? MB_WORKER_KILLED
               : MB_WORKER_UNMENTIONED;
}

static mb_value *survey_here(const mb_value *request, GError **error)
{
    const mb_value *paths = mb_get(request, "shared_paths");
    uint64_t deadline_ns = mb_now_ns() + MB_SHARED_FILE_PATIENCE_NS;
    mb_survey_options options = {.assigns_gpus = mb_is_true(mb_get(request, "assigns_gpus")),
                                 .limits_memory = mb_is_true(mb_get(request, "limits_memory")),
                                 .skips_toolchain = mb_is_true(mb_get(request, "skips_toolchain")),
                                 .in_slurm_step = true};

    for (size_t i = 0; mb_kind_of(paths) == MB_MAP && i < mb_length(paths); i++) {
        if (!mb_path_await(mb_text(mb_key(paths, i)), deadline_ns)) {
            mb_set_error(error, MB_ERROR_INVALID,
                         "cannot see %s. The workspace and the workdir must be on a file system "
                         "that all nodes share",
                         mb_word(mb_item(paths, i)));
            return NULL;
        }
    }
    return mb_survey(&options, error);
}

char *mb_slurm_answer_survey(const char *request_json)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_value) request = mb_json_parse(NULL, request_json, strlen(request_json), &error);
    g_autoptr(mb_value) answer = request ? survey_here(request, &error) : NULL;
    uint64_t step;

    if (!answer) {
        answer = mb_map();
        mb_set(answer, "error", mb_string(error->message));
    }
    if (mb_parse_count(g_getenv("SLURM_STEP_ID"), &step))
        mb_set(answer, "step", mb_int((gint64)step));

    g_autofree char *json = mb_json_dump(answer, MB_JSON_STRICT);
    return g_strconcat(ANSWER_MARK, json, NULL);
}

static GPtrArray *run_surveys(const slurm_backend *slurm, const mb_value *nodes,
                              const mb_backend_plan *plan)
{
    GPtrArray *commands = g_ptr_array_new_with_free_func((GDestroyNotify)mb_command_free);
    g_autoptr(mb_value) request = mb_map();

    mb_set(request, "assigns_gpus", mb_bool(plan->options.assigns_gpus));
    mb_set(request, "limits_memory", mb_bool(plan->options.limits_memory));
    mb_set(request, "skips_toolchain", mb_bool(plan->options.skips_toolchain));
    mb_set(request, "shared_paths", mb_value_ref(plan->shared_paths));
    for (size_t i = 0; i < mb_length(nodes); i++) {
        g_autoptr(GPtrArray) argv = mb_texts_new();
        add_srun(slurm, mb_text(mb_key(nodes, i)), argv);
        g_ptr_array_add(argv, mb_own_program());
        g_ptr_array_add(argv, g_strdup(MB_SURVEY_COMMAND));
        g_ptr_array_add(argv, mb_json_dump(request, MB_JSON_STRICT));
        g_ptr_array_add(commands,
                        mb_command_start(mb_texts_vector(argv),
                                         (const char *const *)slurm->base.environment, NULL));
    }
    mb_commands_wait((mb_command **)commands->pdata, commands->len, SURVEY_TIMEOUT_NS, true);
    return commands;
}

static mb_value *answer_of(const mb_command *command)
{
    const char *marked = strstr(command->out->str, ANSWER_MARK);
    const char *json = marked ? marked + strlen(ANSWER_MARK) : "";

    return mb_json_parse(NULL, json, strcspn(json, "\n"), NULL);
}

static void choose_launch(slurm_backend *slurm, const mb_backend_plan *plan, gint64 steps_left,
                          const mb_warnings *warnings)
{
    if (slurm->base.worker_per_task && (gint64)plan->n_launches > steps_left) {
        mb_warn(warnings,
                "using --launch packed: this try needs %" G_GUINT64_FORMAT " job steps, and the "
                "cluster's MaxStepCount leaves %" G_GINT64_FORMAT,
                plan->n_launches, steps_left);
        slurm->base.worker_per_task = false;
    }
    mb_set(slurm->base.record, "launch",
           mb_string(slurm->base.worker_per_task ? "step" : "packed"));
}

/* A controller that is busy for a while must not cost a job that waited hours in the queue. */
static mb_value *ask_patiently(const slurm_backend *slurm, GError **error)
{
    for (int attempt = 0; attempt < 5 && !mb_signals_received(); attempt++) {
        g_autoptr(GError) failure = NULL;
        mb_value *job = mb_slurm_ask_about("allocation", slurm->job_id, &failure);
        if (job)
            return job;
        if (failure->code != MB_ERROR_UNREACHABLE)
            break;
    }
    return mb_slurm_ask_about("allocation", slurm->job_id, error);
}

static mb_value *survey(mb_backend *backend, const mb_backend_plan *plan,
                        const mb_warnings *warnings, GError **error)
{
    slurm_backend *slurm = (slurm_backend *)backend;
    g_autoptr(mb_value) job = ask_patiently(slurm, error);

    if (!job)
        return NULL;

    const mb_value *nodes = mb_get(job, "nodes");
    g_autoptr(GPtrArray) commands = run_surveys(slurm, nodes, plan);
    g_autoptr(mb_value) surveys = mb_list();
    gint64 last_step = 0;
    for (guint i = 0; i < commands->len && !mb_signals_received(); i++) {
        const mb_command *command = commands->pdata[i];
        const char *name = mb_text(mb_key(nodes, i));
        g_autoptr(mb_value) answer = answer_of(command);
        g_autoptr(GPtrArray) lines = mb_last_lines(command->err->str, 2);
        g_autofree char *said = mb_texts_join(lines, "; ");
        if (mb_get_text(answer, "error")) {
            mb_set_error(error, MB_ERROR_INVALID, "node %s: %s", name,
                         mb_get_text(answer, "error"));
            return NULL;
        }
        if (!answer) {
            mb_warn(warnings, "node %s is left out, since no step ran there: %s", name,
                    command->timed_out ? "it did not answer within 2 minutes" : said);
            continue;
        }
        last_step = MAX(last_step, mb_get_int(answer, "step", 0));
        mb_set(answer, "name", mb_string(name));
        mb_set(answer, "features", mb_value_ref(mb_item(nodes, i)));
        mb_append(surveys, g_steal_pointer(&answer));
    }
    if (mb_length(surveys) == 0) {
        mb_set_error(error, MB_ERROR_SYSTEM,
                     "no step could be started in job %" G_GINT64_FORMAT "; check that srun works "
                     "there, and that the nodes can see madbench's installation",
                     slurm->job_id);
        return NULL;
    }
    choose_launch(slurm, plan, mb_get_int(job, "max_step_count", G_MAXINT) - last_step - 1,
                  warnings);
    mb_set(backend->record, "job_id", mb_int(slurm->job_id));
    mb_set(backend->record, "partition", mb_value_ref(mb_get(job, "partition")));
    return g_steal_pointer(&surveys);
}

static void free_backend(mb_backend *backend)
{
    g_strfreev(backend->environment);
    mb_value_unref(backend->record);
    g_free(((slurm_backend *)backend)->worker);
    g_free(backend);
}

mb_backend *mb_slurm_backend_new(gint64 job_id, bool packed)
{
    static const mb_backend_ops ops = {.survey = survey,
                                       .worker_command = worker_command,
                                       .check_node = check_node,
                                       .read_fate = read_fate,
                                       .free = free_backend};
    slurm_backend *slurm = g_new(slurm_backend, 1);

    *slurm = (slurm_backend){.base = {.ops = &ops,
                                      .environment = mb_slurm_clean_environment(),
                                      .worker_per_task = !packed,
                                      .reports_steps = true,
                                      .record = mb_map()},
                             .job_id = job_id,
                             .worker = mb_installed_path(MB_WORKER_PATH)};
    return &slurm->base;
}
