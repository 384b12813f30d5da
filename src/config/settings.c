#include "config/settings.h"

#include <string.h>

#include "base/clock.h"
#include "config/fields.h"
#include "config/site.h"
#include "util/files.h"
#include "util/number.h"

#define MAX_JOBS 4096
#define MAX_NODES 65536

static const char *const backend_names[] = {"local", "slurm", NULL};
static const char *const launch_names[] = {"step", "packed", NULL};
static const char *const top_keys[] = {"backend", "site",    "jobs",  "cpu_affinity",
                                       "bind",    "workdir", "slurm", NULL};
static const char *const slurm_keys[] = {"partition",   "account", "qos",      "constraint",
                                         "reservation", "time",    "nodes",    "exclusive",
                                         "launch",      "setup",   "gpu_type", NULL};

const char *mb_backend_name(mb_backend_kind backend)
{
    return backend_names[backend];
}

static bool read_time_limit(const mb_value *slurm, unsigned *minutes, GError **error)
{
    const uint64_t minute_ns = 60 * MB_SECOND;
    const char *text = NULL;
    uint64_t ns;

    if (!mb_field_text(slurm, "time", &text, error))
        return false;
    if (!text)
        return true;
    if (!mb_parse_duration(text, minute_ns, &ns))
        return mb_fail_at(error, mb_get(slurm, "time"),
                          "time must be a duration such as 30m, 2h, 10:00:00 or 1-12:00:00, "
                          "not '%s'",
                          text);
    *minutes = (unsigned)((ns + minute_ns - 1) / minute_ns);
    return true;
}

static bool read_fields(mb_settings *settings, GError **error)
{
    const mb_value *top = settings->merged, *slurm = mb_get(top, "slurm");
    int backend = MB_BACKEND_LOCAL, launch = MB_LAUNCH_AUTO;
    const char *workdir = NULL;

    settings->jobs = settings->slurm.nodes = 1;
    settings->bind = settings->slurm.exclusive = true;
    bool valid = mb_field_choice(top, "backend", backend_names, &backend, error) &&
                 mb_field_count(top, "jobs", 1, MAX_JOBS, &settings->jobs, error) &&
                 mb_field_flag(top, "bind", &settings->bind, error) &&
                 mb_field_text(top, "cpu_affinity", &settings->cpu_affinity, error) &&
                 mb_field_text(top, "workdir", &workdir, error) &&
                 mb_field_text(slurm, "partition", &settings->slurm.partition, error) &&
                 mb_field_text(slurm, "account", &settings->slurm.account, error) &&
                 mb_field_text(slurm, "qos", &settings->slurm.qos, error) &&
                 mb_field_text(slurm, "constraint", &settings->slurm.constraint, error) &&
                 mb_field_text(slurm, "reservation", &settings->slurm.reservation, error) &&
                 mb_field_text(slurm, "gpu_type", &settings->slurm.gpu_type, error) &&
                 read_time_limit(slurm, &settings->slurm.minutes, error) &&
                 mb_field_count(slurm, "nodes", 1, MAX_NODES, &settings->slurm.nodes, error) &&
                 mb_field_flag(slurm, "exclusive", &settings->slurm.exclusive, error) &&
                 mb_field_choice(slurm, "launch", launch_names, &launch, error) &&
                 mb_field_texts(slurm, "setup", &settings->slurm.setup, error);
    settings->backend = (mb_backend_kind)backend;
    settings->slurm.launch = (mb_launch_mode)launch;
    settings->workdir = workdir ? mb_get(top, "workdir") : NULL;
    return valid;
}

static void copy_set_keys(mb_value *into, const mb_value *from, const char *const *keys)
{
    for (; *keys; keys++) {
        if (mb_kind_of(mb_get(from, *keys)) != MB_NULL && strcmp(*keys, "slurm") != 0)
            mb_set(into, *keys, mb_value_ref(mb_get(from, *keys)));
    }
}

static bool overlay(mb_value *merged, const mb_value *layer, const char *const *keys,
                    GError **error)
{
    const mb_value *slurm = NULL;

    if (!mb_field_map(layer, "slurm", &slurm, error) ||
        !mb_check_keys(slurm, slurm_keys, NULL, error))
        return false;
    copy_set_keys(merged, layer, keys);
    copy_set_keys((mb_value *)mb_get(merged, "slurm"), slurm, slurm_keys);
    return true;
}

static mb_settings *new_settings(void)
{
    mb_settings *settings = g_new0(mb_settings, 1);

    settings->merged = mb_map();
    mb_set(settings->merged, "slurm", mb_map());
    return settings;
}

static mb_value *sbatch_defaults(void)
{
    static const char *const variables[][2] = {
        {"account", "SBATCH_ACCOUNT"}, {"partition", "SBATCH_PARTITION"}, {"qos", "SBATCH_QOS"}};
    mb_value *layer = mb_map(), *slurm = mb_set(layer, "slurm", mb_map());

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *text = g_getenv(variables[i][1]);
        if (text && *text)
            mb_set(slurm, variables[i][0], mb_string(text));
    }
    return layer;
}

static mb_value *choose_site(const mb_settings_sources *sources, const mb_value *defaults)
{
    const char *from_environment = g_getenv("MADBENCH_SITE");

    if (mb_get_text(sources->command_line, "site"))
        return mb_value_ref(mb_get(sources->command_line, "site"));
    if (sources->previous_try)
        return mb_value_ref(mb_get(sources->previous_try, "site"));
    if (from_environment && *from_environment) {
        mb_value *site = mb_string(from_environment);
        mb_value_set_place(site, (mb_place){.file = "MADBENCH_SITE"});
        return site;
    }
    return mb_value_ref(mb_get(defaults, "site"));
}

mb_settings *mb_settings_resolve(const mb_settings_sources *sources, const mb_warnings *warnings,
                                 GError **error)
{
    static const char *const test_keys[] = {"workdir", NULL};
    const mb_value *defaults = sources->workspace ? sources->workspace->defaults : NULL;
    g_autoptr(mb_settings) settings = new_settings();
    g_autoptr(mb_value) environment = sbatch_defaults();
    g_autoptr(mb_value) site = choose_site(sources, defaults);
    g_autoptr(mb_value) profile = NULL;

    if (mb_kind_of(site) != MB_NULL && !(profile = mb_site_load(site, sources->workspace, error)))
        return NULL;

    /* Naming a site for a retry moves it there, away from the settings of the previous try. */
    bool moved = mb_get_text(sources->command_line, "site") != NULL;
    mb_value *merged = settings->merged;
    if (!mb_check_keys(defaults, top_keys, warnings, error) ||
        !mb_check_keys(profile, top_keys, NULL, error) ||
        !overlay(merged, environment, top_keys, error) ||
        !overlay(merged, defaults, top_keys, error) || !overlay(merged, profile, top_keys, error) ||
        !overlay(merged, sources->test, test_keys, error) ||
        !overlay(merged, moved ? NULL : sources->previous_try, top_keys, error) ||
        !overlay(merged, sources->command_line, top_keys, error))
        return NULL;
    mb_set(merged, "site", profile ? mb_value_ref(mb_get(profile, "site")) : mb_null());
    return read_fields(settings, error) ? g_steal_pointer(&settings) : NULL;
}

mb_settings *mb_settings_restore(const mb_value *record, GError **error)
{
    g_autoptr(mb_settings) settings = new_settings();

    if (!overlay(settings->merged, record, top_keys, error) || !read_fields(settings, error))
        return NULL;
    return g_steal_pointer(&settings);
}

void mb_settings_free(mb_settings *settings)
{
    if (settings)
        mb_value_unref(settings->merged);
    g_free(settings);
}

mb_value *mb_settings_record(const mb_settings *settings)
{
    static const char *const kept[] = {"site", "cpu_affinity", NULL};
    mb_value *record = mb_map();

    mb_set(record, "backend", mb_string(mb_backend_name(settings->backend)));
    mb_set(record, "jobs", mb_int(settings->jobs));
    mb_set(record, "bind", mb_bool(settings->bind));
    copy_set_keys(record, settings->merged, kept);
    if (settings->backend != MB_BACKEND_SLURM)
        return record;

    mb_value *slurm = mb_set(record, "slurm", mb_map());
    for (const char *const *key = slurm_keys; *key; key++) {
        if (strcmp(*key, "setup") != 0)
            mb_set(slurm, *key, mb_value_ref(mb_get(mb_get(settings->merged, "slurm"), *key)));
    }
    return record;
}

char *mb_settings_scratch_dir(const mb_settings *settings, const mb_workspace *workspace,
                              GError **error)
{
    const char *text = mb_text(settings->workdir);

    if (!text)
        return g_strdup(workspace->scratch_dir);

    bool from_home = text[0] == '~' && (text[1] == '/' || !text[1]);
    g_autoptr(GString) path = g_string_new(from_home ? g_get_home_dir() : NULL);
    for (text += from_home; *text;) {
        bool braced = text[0] == '$' && text[1] == '{';
        const char *start = text + 1 + braced;
        size_t length =
            *text == '$' ? strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_") : 0;
        if (length == 0 || (braced && start[length] != '}')) {
            g_string_append_c(path, *text++);
            continue;
        }

        g_autofree char *name = g_strndup(start, length);
        const char *value = g_getenv(name);
        if (!value || !*value) {
            mb_set_error_at(error, settings->workdir,
                            "workdir uses $%s, which is not set; export it, or write the path out",
                            name);
            return NULL;
        }
        g_string_append(path, value);
        text = start + length + braced;
    }
    return mb_path_from(workspace->root, path->str);
}
