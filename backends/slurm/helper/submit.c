#include <signal.h>
#include <unistd.h>

#include "slurm/helper/commands.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define GPU_TRES "gres/gpu"
#else
#define GPU_TRES "gres:gpu"
#endif

static char *text(const mb_value *request, const char *key)
{
    return (char *)mb_get_text(request, key);
}

static void describe_resources(job_desc_msg_t *job, const mb_value *request)
{
    uint32_t nodes = (uint32_t)mb_get_int(request, "nodes", 1);
    gint64 gpus = mb_get_int(request, "gpus", 0), memory_mb = mb_get_int(request, "memory_mb", 0);
    const char *gpu_type = text(request, "gpu_type");

    job->min_nodes = job->max_nodes = job->num_tasks = nodes;
    job->ntasks_per_node = 1;
    job->cpus_per_task = job->pn_min_cpus = (uint16_t)MIN(mb_get_int(request, "cores", 1), 65000);
    job->min_cpus = nodes * job->cpus_per_task;
    job->bitflags |= JOB_NTASKS_SET | JOB_CPUS_SET;
    if (gpus > 0)
        job->tres_per_node = g_strdup_printf(GPU_TRES "%s%s:%" G_GINT64_FORMAT, gpu_type ? ":" : "",
                                             gpu_type ? gpu_type : "", gpus);
    if (mb_is_true(mb_get(request, "exclusive"))) {
        job->shared = JOB_SHARED_NONE;
        job->pn_min_memory = 0; /* all of it */
        return;
    }
    if (memory_mb > 0)
        job->pn_min_memory = (uint64_t)memory_mb;
    /* Slurm's CPUs are hardware threads where cores have several; this makes it count cores. */
    if (!mb_is_true(mb_get(request, "smt")))
        job->threads_per_core = 1;
}

static void describe_job(job_desc_msg_t *job, const mb_value *request)
{
    slurm_init_job_desc_msg(job);
    job->user_id = getuid();
    job->group_id = getgid();
    job->name = text(request, "name");
    job->comment = text(request, "comment");
    job->partition = text(request, "partition");
    job->account = text(request, "account");
    job->qos = text(request, "qos");
    job->features = text(request, "constraint");
    job->reservation = text(request, "reservation");
    job->dependency = text(request, "dependency");
    /* Recent releases want one even for a job that is only being checked. */
    job->work_dir = text(request, "work_dir") ? text(request, "work_dir") : "/";
    if (mb_get_int(request, "minutes", 0) > 0)
        job->time_limit = (uint32_t)mb_get_int(request, "minutes", 0);
    describe_resources(job, request);
}

/* What only means that the job would have to wait. */
static bool is_passing(int reason)
{
    return reason == ESLURM_NODES_BUSY || reason == ESLURM_NODE_NOT_AVAIL ||
           reason == ESLURM_PARTITION_DOWN || reason == ESLURM_RESERVATION_BUSY ||
           reason == ESLURM_RESERVATION_NOT_USABLE;
}

mb_value *mb_helper_check(const mb_value *request, GError **error)
{
    will_run_response_msg_t *forecast = NULL;
    job_desc_msg_t job;

    describe_job(&job, request);

    int result = slurm_job_will_run2(&job, &forecast);
    if (result != SLURM_SUCCESS && !is_passing(mb_helper_reason(result)))
        return mb_helper_fail(error, result, "Slurm refuses the job");
    return mb_map();
}

mb_value *mb_helper_submit(const mb_value *request, GError **error)
{
    submit_response_msg_t *response = NULL;
    job_desc_msg_t job;

    describe_job(&job, request);
    job.script = text(request, "script");
    job.std_in = "/dev/null";
    job.std_out = text(request, "output");
    job.open_mode = OPEN_MODE_APPEND; /* a requeued job keeps its earlier lines */
    job.kill_on_node_fail = 0;
    job.warn_signal = SIGUSR1;
    job.warn_flags = KILL_JOB_BATCH;
    job.warn_time = (uint16_t)mb_get_int(request, "warning_s", 60);
    job.environment = g_environ_setenv(g_get_environ(), text(request, "token_variable"),
                                       text(request, "token"), TRUE);
    job.env_size = g_strv_length(job.environment);

    int result = slurm_submit_batch_job(&job, &response);
    if (result != SLURM_SUCCESS)
        return mb_helper_fail(error, result, "Slurm refuses the job");

    mb_value *answer = mb_map();
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    mb_set(answer, "job_id", mb_int(response->step_id.job_id));
#else
    mb_set(answer, "job_id", mb_int(response->job_id));
#endif
    return answer;
}

/* KILL is how the API says "cancel"; the job's processes get TERM first. */
mb_value *mb_helper_cancel(const mb_value *request, GError **error)
{
    int result = slurm_kill_job2(text(request, "job_id"), SIGKILL, 0, NULL);
    int reason = mb_helper_reason(result);

    if (result != SLURM_SUCCESS && reason != ESLURM_ALREADY_DONE && reason != ESLURM_INVALID_JOB_ID)
        return mb_helper_fail(error, result, "Slurm refuses to cancel the job");
    return mb_map();
}
