#include "host/software.h"

#include <string.h>

#include "host/gpu_tools.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static const char *const tools[] = {"gcc",    "g++",  "gfortran", "nvcc", "hipcc", "python3",
                                    "python", "make", "cmake",    "ld",   "ldd"};

struct mb_software_probe {
    const char *paths[G_N_ELEMENTS(tools)]; /* interned; NULL if the tool is absent */
    mb_command *commands[G_N_ELEMENTS(tools)];
};

mb_software_probe *mb_software_probe_start(GPtrArray *commands)
{
    mb_software_probe *probe = g_new0(mb_software_probe, 1);

    for (size_t i = 0; commands && i < G_N_ELEMENTS(tools); i++) {
        g_autofree char *path = g_find_program_in_path(tools[i]);
        if (!path)
            continue;
        probe->paths[i] = g_intern_string(path);
        probe->commands[i] =
            mb_command_start((const char *[]){path, "--version", NULL}, NULL, NULL);
        g_ptr_array_add(commands, probe->commands[i]);
    }
    return probe;
}

static void add_version(mb_value *entry, const mb_command *command, const GRegex *dotted_number)
{
    g_autofree char *bytes = g_strconcat(command->out->str, "\n", command->err->str, NULL);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);

    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(dotted_number, g_strstrip(*line), 0, &match)) {
            mb_set(entry, "version", mb_string_take(g_match_info_fetch(match, 0)));
            mb_set(entry, "raw", mb_string(*line));
            return;
        }
    }
    if (lines[0])
        mb_set(entry, "raw", mb_string(lines[0]));
}

mb_value *mb_software_probe_record(const mb_software_probe *probe)
{
    g_autoptr(GRegex) dotted_number = g_regex_new("\\d+(\\.\\d+){1,3}", 0, 0, NULL);
    mb_value *software = mb_map();

    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        if (!probe->paths[i])
            continue;

        mb_value *entry = mb_set(software, tools[i], mb_map());
        add_version(entry, probe->commands[i], dotted_number);
        mb_set(entry, "path", mb_string(probe->paths[i]));
    }

    mb_value *own = mb_set(software, "madbench", mb_map());
    mb_set(own, "version", mb_string(MADBENCH_VERSION));
    mb_set(own, "path", mb_string_take(mb_own_program()));
    return software;
}

char *mb_software_describe(const mb_value *software)
{
    g_autoptr(GPtrArray) parts = mb_texts_new();

    for (size_t i = 0; mb_kind_of(software) == MB_MAP && i < mb_length(software); i++) {
        const char *version = mb_get_text(mb_item(software, i), "version");
        mb_texts_add(parts, "%s %s", mb_text(mb_key(software, i)), version ? version : "?");
    }
    return mb_texts_join(parts, " | ");
}

struct mb_git_probe {
    mb_command *commands[2];
};

mb_git_probe *mb_git_probe_start(const char *dir, const char *ignored_dir)
{
    mb_git_probe *probe = g_new0(mb_git_probe, 1);
    g_autofree char *exclusion = mb_path_is_within(ignored_dir, dir)
                                     ? g_strconcat(":(exclude,literal)", ignored_dir, NULL)
                                     : NULL;

    probe->commands[0] = mb_command_start(
        (const char *[]){"git", "-C", dir, "rev-parse", "--short", "HEAD", NULL}, NULL, NULL);
    probe->commands[1] =
        mb_command_start((const char *[]){"git", "-C", dir, "--no-optional-locks", "status",
                                          "--porcelain", "-uno", "--", ".", exclusion, NULL},
                         NULL, NULL);
    return probe;
}

mb_value *mb_git_probe_record(mb_git_probe *probe)
{
    const mb_command *head = probe->commands[0], *changes = probe->commands[1];
    mb_value *record = mb_map();

    mb_commands_wait(probe->commands, 2, MB_PROBE_TIMEOUT_NS, true);
    mb_set(record, "git_sha", mb_string(head->status == 0 ? g_strstrip(head->out->str) : NULL));
    if (head->status == 0 && changes->status == 0)
        mb_set(record, "git_dirty", mb_bool(changes->out->len > 0));
    return record;
}

void mb_git_probe_free(mb_git_probe *probe)
{
    for (size_t i = 0; probe && i < G_N_ELEMENTS(probe->commands); i++)
        mb_command_free(probe->commands[i]);
    g_free(probe);
}
