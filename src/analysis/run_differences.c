#include "analysis/run_differences.h"

#include <string.h>

#include "analysis/cells.h"
#include "store/fingerprint.h"
#include "util/text.h"

static char *hardware_difference(const mb_value *target, const mb_value *baseline)
{
    mb_try now = {.record = (mb_value *)target}, before = {.record = (mb_value *)baseline};

    if (!mb_try_has_started(&now) || !mb_try_has_started(&before))
        return NULL;
    return mb_hardware_difference(mb_get(baseline, "hardware"), mb_get(target, "hardware"),
                                  mb_try_ran_on_slurm(&now) && mb_try_ran_on_slurm(&before));
}

static char *toolchain_difference(const mb_value *target, const mb_value *baseline)
{
    const mb_value *tools = mb_get(target, "software");
    g_autoptr(GPtrArray) differences = mb_texts_new();

    for (size_t i = 0; i < mb_length(tools) && mb_kind_of(tools) == MB_MAP; i++) {
        const char *tool = mb_text(mb_key(tools, i));
        const char *now = mb_get_text(mb_item(tools, i), "version");
        const char *before = mb_get_text(mb_get(mb_get(baseline, "software"), tool), "version");
        if (now && before && strcmp(now, before) != 0 && !g_str_has_prefix(tool, "madbench"))
            mb_texts_add(differences, "%s is %s, not %s", tool, now, before);
    }
    return differences->len ? mb_texts_join(differences, "; ") : NULL;
}

static void add_finding(mb_value *findings, const char *what, char *difference)
{
    g_autofree char *owned = difference;
    g_autofree char *line = owned ? g_strconcat(what, ": ", owned, NULL) : NULL;

    if (line)
        mb_set(findings, line, mb_null());
}

void mb_note_differences(const mb_stored_run *target, const mb_stored_run *baseline,
                         mb_value *notes)
{
    g_autoptr(mb_value) findings = mb_map();

    for (size_t t = 0; t < mb_length(target->records); t++) {
        for (size_t b = 0; b < (target == baseline ? t : mb_length(baseline->records)); b++) {
            const mb_value *now = mb_item(target->records, t),
                           *before = mb_item(baseline->records, b);
            add_finding(findings, "hardware differs", hardware_difference(now, before));
            add_finding(findings, "toolchain differs", toolchain_difference(now, before));
        }
    }
    for (size_t i = 0; i < mb_length(findings); i++)
        mb_append_line(notes, "%s (%s %s)", mb_text(mb_key(findings, i)),
                       target == baseline ? "between the tries of" : "against", baseline->name);
}
