#include "host/survey.h"

#include "base/family.h"
#include "host/gpu_grant.h"
#include "host/gpu_tools.h"
#include "host/hardware.h"
#include "host/software.h"
#include "host/system.h"
#include "host/topology.h"
#include "util/process.h"

bool mb_survey_is_redirected(void)
{
    return g_getenv("HWLOC_XMLFILE") || g_getenv("HWLOC_SYNTHETIC");
}

static mb_value *describe_machine(mb_topology *topology, const mb_gpu_probe *gpu_probe,
                                  const mb_survey_options *options)
{
    g_autoptr(mb_value) addresses = mb_gpu_probe_addresses(gpu_probe);
    g_auto(GStrv) environment = g_get_environ();

    /* On a real machine, a card that its vendor's tool does not list has no working driver. */
    if (mb_length(addresses) == 0 && !hwloc_topology_is_thissystem(topology)) {
        mb_value_unref(addresses);
        addresses = mb_topology_gpus(topology);
    }

    g_autoptr(mb_value) grant = mb_gpu_grant(addresses, environment, options->in_slurm_step);
    return mb_topology_describe(topology, grant);
}

mb_value *mb_survey(const mb_survey_options *options, GError **error)
{
    g_autofree char *cgroup = NULL;

    if (options->limits_memory && !mb_family_is_visible) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "a memory limit needs Linux; remove it from the test");
        return NULL;
    }
    if (options->limits_memory && !options->planning_only && !mb_system_find_cgroup(&cgroup, error))
        return NULL;

    /* The tools run while we look around for ourselves. */
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)mb_command_free);
    g_autofree mb_gpu_probe *gpu_probe = mb_gpu_probe_start(options->assigns_gpus, commands);
    g_autofree mb_software_probe *software_probe =
        mb_software_probe_start(options->skips_toolchain ? NULL : commands);
    g_autoptr(mb_topology) topology = mb_topology_load(options->assigns_gpus, error);
    if (!topology)
        return NULL;
    if (!options->planning_only && !hwloc_topology_is_thissystem(topology)) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "the topology from HWLOC_XMLFILE or HWLOC_SYNTHETIC is not this system's, so "
                     "binding would do nothing; unset the variable, or add --dry-run");
        return NULL;
    }

    const char *slurm_name = options->in_slurm_step ? g_getenv("SLURMD_NODENAME") : NULL;
    mb_value *survey = mb_map();
    mb_set(survey, "name", mb_string(slurm_name ? slurm_name : g_get_host_name()));
    mb_value *hardware = mb_set(survey, "hardware", mb_hardware_record());
    mb_set(survey, "cpu_settings", mb_system_cpu_settings());
    mb_commands_wait((mb_command **)commands->pdata, commands->len, MB_PROBE_TIMEOUT_NS, true);
    mb_set(hardware, "gpus", mb_gpu_probe_record(gpu_probe));
    mb_set(survey, "software", mb_software_probe_record(software_probe));
    mb_set(survey, "machine", describe_machine(topology, gpu_probe, options));
    mb_set(survey, "cgroup", mb_string(cgroup));
    return survey;
}
