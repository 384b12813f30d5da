#include "slurm/client.h"

#include <string.h>

#include "base/clock.h"
#include "host/gpu_grant.h"
#include "util/json.h"
#include "util/number.h"
#include "util/process.h"
#include "util/text.h"

#define HELPER_PATH "libexec/madbench/madbench-slurm"
#define HELPER_TIMEOUT_NS (30 * MB_SECOND)

static mb_value *explain_silence(const mb_command *helper, GError **error)
{
    g_autoptr(GPtrArray) lines = mb_last_lines(helper->err->str, 3);
    g_autofree char *said = mb_texts_join(lines, "; ");

    if (helper->timed_out)
        mb_set_error(error, MB_ERROR_UNREACHABLE,
                     "the Slurm controller did not answer within 30 s; try again later");
    else
        mb_set_error(error, MB_ERROR_SYSTEM, "libslurm failed: %s. Run 'madbench doctor'", said);
    return NULL;
}

mb_value *mb_slurm_ask(const char *command, const mb_value *request, GError **error)
{
    g_autofree char *program = mb_installed_path(HELPER_PATH);

    if (!g_file_test(program, G_FILE_TEST_IS_EXECUTABLE)) {
        mb_set_error(
            error, MB_ERROR_NOT_FOUND,
            "this madbench was built without Slurm support; install the package madbench-slurm, or "
            "libslurm's headers (libslurm-dev or slurm-devel) and build it again");
        return NULL;
    }

    /* A job's environment travels as the helper's own, since it need not be UTF-8. */
    g_auto(GStrv) environment = mb_slurm_clean_environment();
    g_autofree char *input = mb_json_dump(request, MB_JSON_STRICT);
    g_autoptr(mb_command) helper = mb_command_start((const char *[]){program, command, NULL},
                                                    (const char *const *)environment, input);
    mb_commands_wait(&helper, 1, HELPER_TIMEOUT_NS, false);

    g_autoptr(mb_value) answer = mb_json_parse(NULL, helper->out->str, helper->out->len, NULL);
    if (!answer)
        return explain_silence(helper, error);
    if (!mb_get_text(answer, "error"))
        return g_steal_pointer(&answer);
    mb_set_error(error, (mb_error_code)mb_get_int(answer, "code", MB_ERROR_SYSTEM), "%s",
                 mb_get_text(answer, "error"));
    return NULL;
}

mb_value *mb_slurm_ask_about(const char *command, gint64 job_id, GError **error)
{
    g_autoptr(mb_value) request = mb_map();

    mb_set(request, "job_id", mb_int(job_id));
    return mb_slurm_ask(command, request, error);
}

static bool is_stale(const char *name)
{
    static const char *const prefixes[] = {"SLURM_", "SLURMD_", "SRUN_", "SBATCH_", "SALLOC_"};
    static const char *const needed[] = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", NULL};

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            return !g_strv_contains(needed, name);
    }
    return g_strv_contains(mb_gpu_variables, name) || strcmp(name, "ZE_AFFINITY_MASK") == 0;
}

char **mb_slurm_clean_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    char **environment = g_get_environ();

    for (char **name = names; *name; name++) {
        if (is_stale(*name))
            environment = g_environ_unsetenv(environment, *name);
    }
    return environment;
}

gint64 mb_slurm_own_job(void)
{
    uint64_t id;

    return mb_parse_count(g_getenv("SLURM_JOB_ID"), &id) ? (gint64)id : 0;
}
