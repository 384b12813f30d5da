/* The only program that links libslurm, which may exit, hang, and is under the GPL.
 * It takes a command as its argument and a JSON request on stdin, and prints a JSON answer:
 *
 *   check       a job's shape          {} if Slurm would ever run it
 *   submit      a shape and a script   {job_id}
 *   job         {job_id} or {comment}  {job_id, state, alive, nodes...}, or {} if there is none
 *   allocation  {job_id}               the same, with nodes' features and max_step_count
 *   cancel      {job_id}               {}
 *   cluster     {}                     {version, library_version, partitions, nodes...}
 *
 * A failure is {error, code}. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "slurm/helper/commands.h"
#include "util/files.h"
#include "util/json.h"

int mb_helper_reason(int result)
{
    return result == SLURM_ERROR ? errno : result;
}

mb_value *mb_helper_fail(GError **error, int result, const char *action)
{
    int reason = mb_helper_reason(result);
    bool unreachable = reason == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT || reason == ECONNREFUSED ||
                       reason == ETIMEDOUT || reason == EAGAIN ||
                       reason == SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT ||
                       (reason >= SLURM_COMMUNICATIONS_CONNECTION_ERROR &&
                        reason <= SLURM_COMMUNICATIONS_SHUTDOWN_ERROR) ||
                       (reason >= SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR &&
                        reason <= SLURMCTLD_COMMUNICATIONS_SHUTDOWN_ERROR);

    mb_set_error(error, unreachable ? MB_ERROR_UNREACHABLE : MB_ERROR_INVALID, "%s: %s",
                 unreachable ? "the Slurm controller does not answer" : action,
                 slurm_strerror(reason));
    return NULL;
}

/* Sites that build Slurm themselves usually keep slurm.conf beside it. */
static char *conf_beside_library(void)
{
    Dl_info library;

    if (!dladdr(dlsym(RTLD_DEFAULT, "slurm_init"), &library))
        return NULL;

    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    return g_build_filename(folder, "..", "etc", "slurm.conf", NULL);
}

/* Left to itself, libslurm would wait a minute for the file, or ask DNS for a controller. */
static bool find_configuration(GError **error)
{
    const char *named = g_getenv("SLURM_CONF");
    g_autofree char *beside = conf_beside_library();
    const char *usual[] = {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                           "/run/slurm/conf/slurm.conf", beside};

    if (named && *named)
        return access(named, R_OK) == 0 ||
               mb_fail(error, MB_ERROR_NOT_FOUND,
                       "SLURM_CONF names %s, which cannot be read: %s. Point it at the cluster's "
                       "slurm.conf",
                       named, g_strerror(errno));
    if (g_getenv("SLURM_CONF_SERVER"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (usual[i] && access(usual[i], R_OK) == 0)
            return g_setenv("SLURM_CONF", usual[i], TRUE);
    }
    return mb_fail(error, MB_ERROR_NOT_FOUND,
                   "there is no slurm.conf on this machine. Run madbench on a login node; if this "
                   "is one, set SLURM_CONF to the file that 'scontrol show config' names, or "
                   "SLURM_CONF_SERVER to the controller");
}

static mb_value *answer(const char *name, GError **error)
{
    static const struct {
        const char *name;
        mb_value *(*run)(const mb_value *request, GError **error);
    } commands[] = {
        {"check", mb_helper_check},   {"submit", mb_helper_submit},
        {"job", mb_helper_job},       {"allocation", mb_helper_allocation},
        {"cancel", mb_helper_cancel}, {"cluster", mb_helper_cluster},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;

        g_autoptr(GString) input = mb_stream_read(stdin, "the request", SIZE_MAX, error);
        g_autoptr(mb_value) request =
            input ? mb_json_parse(NULL, input->str, input->len, error) : NULL;
        if (!request || !find_configuration(error))
            return NULL;
        slurm_init(NULL);
        return commands[i].run(request, error);
    }
    mb_set_error(error, MB_ERROR_INVALID, "this program is started by madbench");
    return NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_value) result = answer(argc == 2 ? argv[1] : "", &error);

    if (!result) {
        result = mb_map();
        mb_set(result, "error", mb_string(error->message));
        mb_set(result, "code", mb_int(error->code));
    }

    g_autofree char *json = mb_json_dump(result, MB_JSON_STRICT);
    puts(json);
    fflush(stdout);
    _exit(error ? 2 : 0);
}
