#include "run/doctor.h"

#include <string.h>

#include "run/submit.h"
#include "slurm/client.h"
#include "util/text.h"

static void check_versions(mb_value *findings, const mb_value *cluster)
{
    const char *library = mb_word(mb_get(cluster, "library_version"));
    const char *controller = mb_word(mb_get(cluster, "version"));
    g_autofree char *srun = g_find_program_in_path("srun");

    mb_add_finding(findings, "controller", false, NULL, "the controller of cluster %s answers",
                   mb_word(mb_get(cluster, "name")));
    mb_add_finding(findings, "libslurm", false,
                   g_str_has_prefix(controller, library)
                       ? NULL
                       : "Build madbench again against the cluster's own libslurm",
                   "built with libslurm %s; the cluster runs Slurm %s", library, controller);
    mb_add_finding(findings, "srun", true, srun ? NULL : "Put Slurm's commands on PATH",
                   "srun is %s", srun ? srun : "not on PATH");
}

static GPtrArray *distinct_gres(const mb_value *cluster, const mb_value *names, size_t *n_usable)
{
    GPtrArray *kinds = mb_texts_new();

    for (size_t i = 0; i < mb_length(names); i++) {
        const mb_value *node = mb_get(mb_get(cluster, "nodes"), mb_text(mb_key(names, i)));
        *n_usable += mb_is_true(mb_get(node, "usable"));
        mb_texts_add_once(kinds, mb_get_text(node, "gres"));
    }
    return kinds;
}

static void check_partition(mb_value *findings, const mb_value *cluster, const char *name,
                            const mb_settings *settings)
{
    const mb_value *partition = mb_get(mb_get(cluster, "partitions"), name);
    const char *minutes = mb_get_text(partition, "max_minutes"), *type = settings->slurm.gpu_type;
    bool is_default = mb_is_true(mb_get(partition, "default"));
    bool chosen =
        settings->slurm.partition ? g_str_equal(settings->slurm.partition, name) : is_default;
    size_t n_usable = 0;
    g_autoptr(GPtrArray) kinds = distinct_gres(cluster, mb_get(partition, "nodes"), &n_usable);
    g_autofree char *gres = mb_texts_join(kinds, ", ");
    bool is_up = mb_is_true(mb_get(partition, "up"));

    mb_add_finding(
        findings, "partition", false,
        chosen && !(is_up && n_usable) ? "Jobs will wait; choose another with --partition" : NULL,
        "%s%s is %s, with %zu of %zu nodes usable; time limit: %s%s; GRES: %s", name,
        is_default ? " (the default)" : "", is_up ? "up" : "not up", n_usable,
        mb_length(mb_get(partition, "nodes")), minutes ? minutes : "none", minutes ? " min" : "",
        *gres ? gres : "none");

    g_autofree char *wanted = g_strconcat("gpu:", type, ":", NULL);
    if (chosen && type)
        mb_add_finding(
            findings, "GRES", true,
            strstr(gres, wanted) ? NULL
                                 : "Set gpu_type to one that the partition lists, or remove it",
            "partition %s has %sGPUs of type %s", name, strstr(gres, wanted) ? "" : "no ", type);
}

static void check_job(mb_value *findings, const mb_settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_needs) needs = mb_needs_new();
    g_autoptr(mb_value) shape = mb_job_shape(settings, needs);
    g_autoptr(mb_value) forecast = mb_slurm_ask("check", shape, &error);

    mb_add_finding(
        findings, "job", true,
        forecast ? NULL : "Correct partition, account, qos, constraint or time in the site profile",
        "%s", forecast ? "Slurm would accept a job with these settings" : error->message);
}

bool mb_doctor_slurm(mb_value *findings, const mb_settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_value) cluster = mb_slurm_ask("cluster", NULL, &error);
    const mb_value *partitions = mb_get(cluster, "partitions");
    bool expected = settings->backend == MB_BACKEND_SLURM || g_getenv("SLURM_CONF");

    if (!cluster && error->code == MB_ERROR_NOT_FOUND && !expected) {
        mb_add_finding(findings, "Slurm", false, NULL,
                       "not set up here, and local runs do not need it");
        return false;
    }
    if (!cluster) {
        mb_add_finding(findings, "controller", true,
                       "Check that sinfo works here, and that madbench was built against this "
                       "cluster's libslurm",
                       "%s", error->message);
        return false;
    }
    check_versions(findings, cluster);
    for (size_t i = 0; i < mb_length(partitions); i++)
        check_partition(findings, cluster, mb_text(mb_key(partitions, i)), settings);
    if (settings->slurm.partition && !mb_get(partitions, settings->slurm.partition))
        mb_add_finding(findings, "partition", true, "Choose one of those above",
                       "there is no partition %s", settings->slurm.partition);
    else
        check_job(findings, settings);
    mb_add_finding(findings, "requeue", false,
                   mb_is_true(mb_get(cluster, "requeues"))
                       ? NULL
                       : "Such a run shows as stopped; go on with 'madbench retry'",
                   "Slurm %s a job whose first node dies",
                   mb_is_true(mb_get(cluster, "requeues")) ? "requeues" : "does not requeue");
    return true;
}
