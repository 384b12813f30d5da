#include "store/sweep_paths.h"

#include <string.h>

#include "config/fields.h"

#define INVOCATION_PREFIX "invocation_"

mb_task_name mb_name_task(const mb_sweep *sweep, size_t task)
{
    mb_coordinates at = mb_sweep_decode(sweep, task);
    mb_task_name name = {.version = mb_sweep_version(sweep, at.version),
                         .invocation = {INVOCATION_PREFIX},
                         .repetition = mb_format_padded(at.repetition + 1, 2)};

    g_strlcat(name.invocation.text, mb_format_padded(at.point + 1, 3).text,
              sizeof name.invocation.text);
    return name;
}

bool mb_find_task(const mb_sweep *sweep, const char *version, const char *invocation,
                  const char *repetition, size_t *task)
{
    int version_index = mb_index_of(sweep->test->versions, version);
    uint64_t point, number;

    if (version_index < 0 || !invocation || !g_str_has_prefix(invocation, INVOCATION_PREFIX) ||
        !mb_parse_count(invocation + strlen(INVOCATION_PREFIX), &point) || point < 1 ||
        point > sweep->n_points || !mb_parse_count(repetition, &number) || number < 1 ||
        number > sweep->test->repeat)
        return false;
    *task = (number - 1) * sweep->n_cells + (size_t)version_index * sweep->n_points + point - 1;
    return mb_sweep_includes(sweep, *task);
}

static char *label(const mb_task_name *name, bool with_version)
{
    return g_strconcat(name->invocation.text, *name->repetition.text ? " rep=" : "",
                       name->repetition.text, with_version ? " mg_version=" : NULL, name->version,
                       NULL);
}

char *mb_task_label(const mb_task_name *name)
{
    return label(name, strcmp(name->version, MB_NO_VERSION) != 0);
}

char *mb_task_log_label(const mb_task_name *name)
{
    return label(name, true);
}

char *mb_version_dir(const char *base, const char *version)
{
    return strcmp(version, MB_NO_VERSION) == 0 ? g_strdup(base)
                                               : g_strconcat(base, "/", version, NULL);
}

char *mb_repetition_work_dir(const char *scratch, const mb_task_name *name)
{
    return g_strconcat(scratch, "/", name->invocation.text, "/", name->repetition.text, NULL);
}

char *mb_repetition_dir(const char *base, const mb_task_name *name)
{
    g_autofree char *version_dir = mb_version_dir(base, name->version);

    return mb_repetition_work_dir(version_dir, name);
}
