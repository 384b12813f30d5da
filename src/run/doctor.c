#include "run/doctor.h"

#include <unistd.h>

#include "host/hardware.h"
#include "host/machine.h"
#include "host/system.h"
#include "madbench/backend.h"
#include "util/process.h"
#include "util/text.h"

void mb_add_finding(mb_value *findings, const char *check, bool is_problem, const char *fix,
                    const char *format, ...)
{
    mb_value *finding = mb_append(findings, mb_map());
    va_list arguments;

    va_start(arguments, format);
    mb_set(finding, "check", mb_string(check));
    mb_set(finding, "status", mb_string(!fix ? "ok" : is_problem ? "problem" : "warning"));
    mb_set(finding, "message", mb_string_take(g_strdup_vprintf(format, arguments)));
    mb_set(finding, "fix", fix ? mb_string(fix) : NULL);
    va_end(arguments);
}

static void check_installation(mb_value *findings)
{
    g_autofree char *worker = mb_installed_path(MB_WORKER_PATH);
    bool present = g_file_test(worker, G_FILE_TEST_IS_EXECUTABLE);

    mb_add_finding(findings, "installation", true,
                   present ? NULL : "Install again, and move bin/ only together with libexec/",
                   "madbench " MADBENCH_VERSION "; %s is %s", worker,
                   present ? "there" : "missing");
}

static void check_gpus(mb_value *findings, const mb_value *survey, const mb_machine *machine)
{
    size_t n_listed = mb_length(mb_get(mb_get(survey, "hardware"), "gpus"));

    for (const char *const *tool = (const char *[]){"nvidia-smi", "rocm-smi", "amd-smi", NULL};
         n_listed == 0 && *tool; tool++) {
        g_autofree char *path = g_find_program_in_path(*tool);
        if (path) {
            mb_add_finding(findings, "GPU tools", false,
                           "Run it yourself to see why; on a login node this is normal",
                           "%s lists no GPU", path);
            return;
        }
    }
    if (n_listed == 0 && machine->n_gpus == 0)
        mb_add_finding(findings, "GPU tools", false, NULL,
                       "no nvidia-smi, rocm-smi or amd-smi on PATH, so no GPU is recorded here");
    else
        mb_add_finding(findings, "GPU tools", false,
                       machine->n_gpus ? NULL
                                       : "Unset CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES",
                       "%zu GPU%s listed, %zu available to assign", n_listed, mb_plural(n_listed),
                       machine->n_gpus);
}

static void check_machine(mb_value *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_value) survey = mb_survey(&(mb_survey_options){.assigns_gpus = true}, &error);

    if (!survey) {
        mb_add_finding(findings, "topology", true, "Check that lstopo shows this machine", "%s",
                       error->message);
        return;
    }

    g_autoptr(mb_machine) machine = mb_machine_new(mb_get(survey, "machine"), NULL);
    g_autoptr(mb_bitmap) cpus = mb_machine_cpus(machine);
    g_autofree char *list = mb_bitmap_list(cpus);
    g_autofree char *hardware = mb_hardware_describe(mb_get(survey, "hardware"));
    const char *governor = mb_get_text(mb_get(survey, "cpu_settings"), "governor");
    mb_add_finding(findings, "topology", false,
                   machine->can_bind ? NULL : "This system cannot bind to cores; use --no-bind",
                   "%zu core%s available (CPUs %s) on %s", machine->n_cores,
                   mb_plural(machine->n_cores), list, hardware);
    check_gpus(findings, survey, machine);
    mb_add_finding(findings, "governor", false,
                   !governor || g_str_equal(governor, "performance")
                       ? NULL
                       : "For steadier timings, as root: cpupower frequency-set -g performance",
                   "the CPU frequency governor is %s",
                   governor ? governor : "not shown by the kernel");
}

/* A folder that does not exist yet will be made in the nearest one that does. */
static void check_folder(mb_value *findings, const char *what, const char *dir, bool must_be_shared)
{
    g_autofree char *existing = g_strdup(dir);

    while (!g_file_test(existing, G_FILE_TEST_EXISTS)) {
        g_autofree char *absent = existing;
        existing = g_path_get_dirname(absent);
    }
    if (access(existing, W_OK | X_OK) != 0)
        mb_add_finding(findings, "file system", true, "Choose a folder that you may write",
                       "%s %s cannot be written", what, dir);
    else if (must_be_shared && mb_system_is_node_local(existing))
        mb_add_finding(
            findings, "file system", false,
            "Unless this machine exports it to the nodes, move it to a shared file system",
            "%s %s is on a local disk, which compute nodes may not see", what, dir);
    else
        mb_add_finding(findings, "file system", false, NULL, "%s %s can be written", what, dir);
}

static void check_folders(mb_value *findings, const mb_workspace *workspace,
                          const mb_settings *settings, bool must_be_shared)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *scratch = mb_settings_scratch_dir(settings, workspace, &error);

    check_folder(findings, "the results folder", workspace->results_dir, must_be_shared);
    check_folder(findings, "the logs folder", workspace->logs_dir, must_be_shared);
    if (scratch)
        check_folder(findings, "the workdir", scratch, must_be_shared);
    else
        mb_add_finding(findings, "file system", true, "Set the variable, or change workdir", "%s",
                       error->message);
}

mb_value *mb_doctor(const mb_workspace *workspace, const mb_settings *settings)
{
    mb_value *findings = mb_list();

    check_installation(findings);
    check_machine(findings);

    bool has_cluster = mb_doctor_slurm(findings, settings);
    if (workspace)
        check_folders(findings, workspace, settings, has_cluster);
    else
        mb_add_finding(findings, "file system", false,
                       "Change to a workspace, or create one with 'madbench init'",
                       "there is no workspace here, so its folders are not checked");
    return findings;
}
