#include "config/cards.h"

#include <string.h>

#include "config/fields.h"
#include "config/reference.h"
#include "util/json.h"

static void add_line(GString *card, const char *command, const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));

    if (*trimmed)
        g_string_append_printf(card, "%s%s\n", command, trimmed);
}

static bool read_lines(const mb_value *map, const char *key, const mb_value **lines, GError **error)
{
    if (!mb_field_texts(map, key, lines, error))
        return false;
    for (size_t i = 0; i < mb_length(*lines); i++) {
        const char *line = mb_text(mb_item(*lines, i));
        if (!line[strspn(line, " \t\r\n")])
            return mb_fail_at(error, mb_item(*lines, i), "%s has a blank item; remove it", key);
    }
    return true;
}

static bool add_processes(const mb_value *process, GString *card, GError **error)
{
    const mb_value *lines = NULL;

    if (!read_lines(process, "process", &lines, error))
        return false;
    if (mb_length(lines) == 0)
        return mb_fail_at(error, process, "the process lacks 'process', a list as [g g > t t~]");
    for (size_t i = 0; i < mb_length(lines); i++) {
        const char *line = mb_text(mb_item(lines, i));
        if (g_regex_match_simple("^\\s*(generate|add\\s+process)\\b", line, G_REGEX_CASELESS, 0))
            return mb_fail_at(
                error, mb_item(lines, i),
                "write '%s' without 'generate' or 'add process'; the action adds them", line);
        add_line(card, i ? "add process " : "generate ", line);
    }
    return true;
}

static bool compose_proc_card(const mb_value *arguments, const mb_value *process, GString *card,
                              GError **error)
{
    const mb_value *preamble = NULL;
    const char *model = "", *mode = "";

    if (!mb_check_id(mb_get(process, "id"), "the process's id", ".-", error) ||
        !mb_field_text(process, "model", &model, error) ||
        !mb_field_text(process, "output", &mode, error) ||
        !read_lines(arguments, "proc_card_preamble", &preamble, error) ||
        !read_lines(process, "proc_card_preamble", &preamble, error))
        return false;
    add_line(card, "import model ", model);
    for (size_t i = 0; i < mb_length(preamble); i++)
        add_line(card, "", mb_text(mb_item(preamble, i)));
    if (!add_processes(process, card, error))
        return false;

    g_autofree char *bare_mode = g_strstrip(g_strdup(mode));
    g_autofree char *target = g_strconcat(bare_mode, " ", mb_get_text(process, "id"), NULL);
    add_line(card, "output ", target);
    return true;
}

static bool compose_launch_card(const mb_value *arguments, const mb_value *process, GString *card,
                                GError **error)
{
    const mb_value *defaults = NULL, *own = NULL;
    g_autoptr(mb_value) settings = mb_map();

    if (!mb_field_map(arguments, "default_launch", &defaults, error) ||
        !mb_field_map(process, "launch", &own, error))
        return false;
    mb_merge(settings, defaults);
    mb_merge(settings, own);
    for (size_t i = 0; i < mb_length(settings); i++) {
        const char *key = mb_text(mb_key(settings, i));
        const mb_value *value = mb_item(settings, i);
        if (!mb_is_scalar(value))
            return mb_fail_at(error, value, "the launch setting '%s' must be one value, not %s",
                              key, mb_kind_name(value));
        g_string_append_printf(card, "set %s %s\n", key, mb_word(value));
    }
    return true;
}

bool mb_cards_compose(const mb_value *arguments, GString *proc_card, GString *launch_card,
                      GError **error)
{
    const mb_value *given = mb_get(arguments, "process");
    g_autoptr(mb_value) process =
        mb_kind_of(given) == MB_STRING
            ? mb_json_parse(NULL, mb_text(given), strlen(mb_text(given)), NULL)
            : mb_value_ref(given);

    if (mb_kind_of(process) != MB_MAP)
        return mb_fail_at(error, given,
                          "'process' must be a mapping, as {id: tops, process: [g g > t t~]}");
    return compose_proc_card(arguments, process, proc_card, error) &&
           compose_launch_card(arguments, process, launch_card, error);
}
