#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "slurm/helper/commands.h"

static const char *state_name(uint32_t state)
{
    static const char *const names[] = {
        [JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",     [JOB_SUSPENDED] = "SUSPENDED",
        [JOB_COMPLETE] = "COMPLETED",  [JOB_CANCELLED] = "CANCELLED", [JOB_FAILED] = "FAILED",
        [JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL", [JOB_PREEMPTED] = "PREEMPTED",
        [JOB_BOOT_FAIL] = "BOOT_FAIL", [JOB_DEADLINE] = "DEADLINE",   [JOB_OOM] = "OUT_OF_MEMORY",
    };

    return state < G_N_ELEMENTS(names) ? names[state] : "UNKNOWN";
}

/* Releases export this under one name or the other, and most declare neither. */
static const char *reason_text(const slurm_job_info_t *job)
{
    const char *(*describe)(int) = NULL;
    void *symbol = dlsym(RTLD_DEFAULT, "slurm_job_state_reason_string");

    if (job->state_desc)
        return job->state_desc;
    if (!symbol)
        symbol = dlsym(RTLD_DEFAULT, "slurm_job_reason_string");
    memcpy(&describe, &symbol, sizeof symbol);
    return describe && job->state_reason != WAIT_NO_REASON ? describe((int)job->state_reason)
                                                           : NULL;
}

/* Each name with a null value. A void pointer suits hostlist_t before and after 23.11. */
static mb_value *expand_nodes(const char *ranges)
{
    void *list = slurm_hostlist_create(ranges ? ranges : "");
    mb_value *nodes = mb_map();

    for (char *name; list && (name = slurm_hostlist_shift(list)); free(name))
        mb_set(nodes, name, mb_null());
    return nodes;
}

static mb_value *describe_job(const slurm_job_info_t *job)
{
    uint32_t state = job->job_state & JOB_STATE_BASE;
    int wait_status = (int)job->exit_code;
    bool requeued = (job->job_state & JOB_REQUEUE) && state != JOB_CANCELLED;
    mb_value *answer = mb_map();

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    mb_set(answer, "job_id", mb_int(job->step_id.job_id));
#else
    mb_set(answer, "job_id", mb_int(job->job_id));
#endif
    mb_set(answer, "state", mb_string(state_name(requeued ? JOB_PENDING : state)));
    mb_set(answer, "alive", mb_bool(requeued || state <= JOB_SUSPENDED));
    mb_set(answer, "reason", mb_string(reason_text(job)));
    mb_set(answer, "start_time", mb_int(job->start_time));
    mb_set(answer, "exit_status", mb_int(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1));
    mb_set(answer, "comment", mb_string(job->comment));
    mb_set(answer, "work_dir", mb_string(job->work_dir));
    mb_set(answer, "partition", mb_string(job->partition));
    mb_set(answer, "account", mb_string(job->account));
    mb_set(answer, "nodes", expand_nodes(job->nodes));
    return answer;
}

mb_value *mb_helper_job(const mb_value *request, GError **error)
{
    const char *comment = mb_get_text(request, "comment");
    job_info_msg_t *jobs = NULL;
    int result = comment
                     ? slurm_load_job_user(&jobs, getuid(), SHOW_ALL)
                     : slurm_load_job(&jobs, (uint32_t)mb_get_int(request, "job_id", 0), SHOW_ALL);

    if (result != SLURM_SUCCESS && mb_helper_reason(result) != ESLURM_INVALID_JOB_ID)
        return mb_helper_fail(error, result, "Slurm does not show the job");
    for (uint32_t i = 0; result == SLURM_SUCCESS && i < jobs->record_count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];
        if (!comment || (job->comment && strstr(job->comment, comment)))
            return describe_job(job);
    }
    return mb_map();
}

static bool load_cluster(slurm_conf_t **configuration, node_info_msg_t **nodes, GError **error)
{
    int result = slurm_load_ctl_conf(0, configuration);

    if (result == SLURM_SUCCESS)
        result = slurm_load_node(0, nodes, SHOW_ALL);
    if (result != SLURM_SUCCESS)
        mb_helper_fail(error, result, "Slurm does not show the cluster");
    return result == SLURM_SUCCESS;
}

mb_value *mb_helper_allocation(const mb_value *request, GError **error)
{
    g_autoptr(mb_value) job = mb_helper_job(request, error);
    slurm_conf_t *configuration = NULL;
    node_info_msg_t *nodes = NULL;

    if (!job || !load_cluster(&configuration, &nodes, error))
        return NULL;

    mb_value *granted = (mb_value *)mb_get(job, "nodes");
    for (uint32_t i = 0; i < nodes->record_count; i++) {
        const node_info_t *node = &nodes->node_array[i];
        if (node->name && mb_get(granted, node->name))
            mb_set(granted, node->name, mb_string(node->features));
    }
    mb_set(job, "max_step_count", mb_int(configuration->max_step_cnt));
    return g_steal_pointer(&job);
}

static mb_value *describe_partition(const partition_info_t *partition)
{
    bool has_default = partition->default_time != NO_VAL && partition->default_time != INFINITE;
    mb_value *entry = mb_map();

    mb_set(entry, "default", mb_bool(partition->flags & PART_FLAG_DEFAULT));
    mb_set(entry, "up", mb_bool(partition->state_up == PARTITION_UP));
    if (partition->max_time != INFINITE)
        mb_set(entry, "max_minutes", mb_int(partition->max_time));
    if (partition->max_nodes != INFINITE)
        mb_set(entry, "max_nodes", mb_int(partition->max_nodes));
    if (has_default)
        mb_set(entry, "default_minutes", mb_int(partition->default_time));
    mb_set(entry, "nodes", expand_nodes(partition->nodes));
    return entry;
}

static mb_value *describe_node(const node_info_t *node)
{
    mb_value *entry = mb_map();

    mb_set(entry, "gres", mb_string(node->gres));
    mb_set(entry, "usable",
           mb_bool((node->node_state & NODE_STATE_BASE) != NODE_STATE_DOWN &&
                   !(node->node_state & NODE_STATE_DRAIN)));
    return entry;
}

mb_value *mb_helper_cluster(const mb_value *request, GError **error)
{
    partition_info_msg_t *partitions = NULL;
    slurm_conf_t *configuration = NULL;
    node_info_msg_t *nodes = NULL;

    if (!load_cluster(&configuration, &nodes, error))
        return NULL;

    int result = slurm_load_partitions(0, &partitions, SHOW_ALL);
    if (result != SLURM_SUCCESS)
        return mb_helper_fail(error, result, "Slurm does not show the partitions");

    mb_value *answer = mb_map();
    mb_set(answer, "name", mb_string(configuration->cluster_name));
    mb_set(answer, "version", mb_string(configuration->version));
    mb_set(answer, "library_version",
           mb_string_take(g_strdup_printf("%d.%02d", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
                                          SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER))));
    mb_set(answer, "requeues", mb_bool(configuration->job_requeue));

    mb_value *by_name = mb_set(answer, "partitions", mb_map());
    for (uint32_t i = 0; i < partitions->record_count; i++)
        mb_set(by_name, partitions->partition_array[i].name,
               describe_partition(&partitions->partition_array[i]));
    by_name = mb_set(answer, "nodes", mb_map());
    for (uint32_t i = 0; i < nodes->record_count; i++) {
        if (nodes->node_array[i].name)
            mb_set(by_name, nodes->node_array[i].name, describe_node(&nodes->node_array[i]));
    }
    return answer;
}
