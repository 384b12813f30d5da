#include "config/engine.h"

#include <string.h>

#include "base/clock.h"
#include "config/fields.h"
#include "util/number.h"

#define CATCH_ALL "*"

static const char *const status_names[] = {"finished", "error", "memout", "crash", NULL};
static const mb_status statuses[] = {MB_FINISHED, MB_ERRORED, MB_MEMOUT, MB_CRASHED};

/* An entry is a status, or a mapping that holds one. */
static bool read_entry(const mb_value *entry, mb_status *status, const char **answer,
                       GError **error)
{
    static const char *const keys[] = {"status", "result", NULL};
    g_autoptr(mb_value) wrapped = mb_map();
    const mb_value *fields = mb_kind_of(entry) == MB_MAP ? entry : wrapped;
    int position = -1;

    mb_set(wrapped, "status", mb_value_ref(entry));
    *answer = NULL;
    if (!mb_check_keys(fields, keys, NULL, error) ||
        !mb_field_choice(fields, "status", status_names, &position, error) ||
        !mb_field_text(fields, "result", answer, error))
        return false;
    if (position < 0)
        return mb_fail_at(error, entry, "this return code needs a status, such as 'finished'");
    *status = statuses[position];
    return true;
}

static bool check_return_codes(const mb_value *settings, GError **error)
{
    const mb_value *codes = NULL;
    const char *answer;
    mb_status status;

    if (!mb_field_map(settings, "return_codes", &codes, error))
        return false;
    for (size_t i = 0; i < mb_length(codes); i++) {
        const char *key = mb_text(mb_key(codes, i));
        bool is_number = g_ascii_string_to_signed(key, 10, -64, 255, NULL, NULL) &&
                         mb_json_number_length(key, strlen(key)) == strlen(key);
        if (!is_number && strcmp(key, CATCH_ALL) != 0)
            return mb_fail_at(error, mb_key(codes, i),
                              "'%s' is no return code; write 0 to 255, -N for signal N, or \"*\"",
                              key);
        if (!read_entry(mb_item(codes, i), &status, &answer, error))
            return false;
    }
    return true;
}

static bool read_engine(const mb_value *name, const mb_value *settings, mb_engine *engine,
                        GError **error)
{
    const mb_value *timeout = mb_get(settings, "timeout"), *memout = mb_get(settings, "memout");

    *engine = (mb_engine){.name = mb_text(name), .settings = settings};
    if (mb_kind_of(mb_get(settings, "cmd")) == MB_NULL)
        return mb_fail_at(error, name,
                          "the engine '%s' has no cmd; add 'cmd: ./solver $1' below it",
                          engine->name);
    if (!mb_parse_duration(mb_word(timeout), MB_SECOND, &engine->timeout_ns))
        return mb_fail_at(error, timeout, "timeout must be above zero, as 60, 1.5 or 10m, not '%s'",
                          mb_word(timeout));
    if (mb_kind_of(memout) != MB_NULL &&
        !mb_parse_size(mb_word(memout), 1 << 30, &engine->memory_bytes))
        return mb_fail_at(error, memout, "memout must be GiB or a size, as 4 or 200M, not '%s'",
                          mb_word(memout));
    return check_return_codes(settings, error) &&
           (engine->command = mb_command_line_parse(mb_get(settings, "cmd"), error));
}

static void clear_engine(void *engine)
{
    mb_command_line_free(((mb_engine *)engine)->command);
}

GArray *mb_engines_new(const mb_value *resolved, GError **error)
{
    g_autoptr(GArray) engines = g_array_new(FALSE, FALSE, sizeof(mb_engine));
    mb_engine engine;

    g_array_set_clear_func(engines, clear_engine);
    for (size_t i = 0; mb_kind_of(resolved) == MB_MAP && i < mb_length(resolved); i++) {
        if (!read_engine(mb_key(resolved, i), mb_item(resolved, i), &engine, error))
            return NULL;
        g_array_append_val(engines, engine);
    }
    return g_steal_pointer(&engines);
}

/* Also reads `accepted_return_codes`, which some releases of pycobench had instead. */
static bool overlay(mb_value *settings, const mb_value *config, const char *name,
                    const mb_warnings *warnings, GError **error)
{
    static const char *const keys[] = {"cmd",    "return_codes",          "timeout", "memout",
                                       "memory", "accepted_return_codes", NULL};
    const mb_value *layer = NULL, *accepted = NULL;

    if (!mb_field_map(config, name, &layer, error) ||
        !mb_check_keys(layer, keys, warnings, error) ||
        !mb_field_texts(layer, "accepted_return_codes", &accepted, error))
        return false;

    mb_value *codes = accepted ? mb_set(settings, "return_codes", mb_map()) : NULL;
    for (size_t i = 0; i < mb_length(accepted); i++)
        mb_set_keyed(codes, mb_value_ref(mb_item(accepted, i)), mb_string("finished"));
    mb_set(settings, "memout", mb_value_ref(mb_get(layer, "memory")));
    for (const char *const *key = keys; strcmp(*key, "memory") != 0; key++)
        mb_set(settings, *key, mb_value_ref(mb_get(layer, *key)));
    return true;
}

mb_value *mb_engines_resolve(const mb_value *config, const mb_value *limits,
                             const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_value) resolved = mb_map();

    for (size_t i = 0; mb_kind_of(config) == MB_MAP && i < mb_length(config); i++) {
        const char *name = mb_text(mb_key(config, i));
        if (strcmp(name, "defaults") == 0)
            continue;

        mb_value *settings = mb_set_keyed(resolved, mb_value_ref(mb_key(config, i)), mb_map());
        mb_set(settings, "cmd", mb_null());
        mb_set(settings, "timeout", mb_int(60));
        if (!overlay(settings, config, "defaults", warnings, error))
            return NULL;
        mb_merge(settings, limits);
        if (!overlay(settings, config, name, warnings, error))
            return NULL;
    }
    if (mb_length(resolved) == 0) {
        mb_set_error_at(error, config,
                        "there is no engine; write 'NAME:' and below it 'cmd: ./solver $1'");
        return NULL;
    }

    g_autoptr(GArray) checked = mb_engines_new(resolved, error);
    return checked ? g_steal_pointer(&resolved) : NULL;
}

static mb_value *split_names(const char *list)
{
    g_auto(GStrv) parts = g_strsplit(list, ";", -1);
    mb_value *names = mb_list();

    for (char **part = parts; *part; part++) {
        if (*g_strstrip(*part))
            mb_append(names, mb_string(*part));
    }
    return names;
}

mb_value *mb_engines_choose(const mb_value *resolved, const char *methods, const char *excluded,
                            const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_value) wanted = split_names(methods ? methods : "");
    g_autoptr(mb_value) unwanted = split_names(excluded ? excluded : "");
    g_autoptr(mb_value) chosen = mb_map();

    for (size_t i = 0; !methods && i < mb_length(resolved); i++)
        mb_append(wanted, mb_value_ref(mb_key(resolved, i)));
    for (size_t i = 0; i < mb_length(unwanted); i++) {
        if (!mb_get(resolved, mb_text(mb_item(unwanted, i))))
            mb_warn(warnings, "--exclude: there is no engine '%s'", mb_text(mb_item(unwanted, i)));
    }
    for (size_t i = 0; i < mb_length(wanted); i++) {
        const char *name = mb_text(mb_item(wanted, i));
        if (!mb_get(resolved, name)) {
            mb_fail_unknown(error, NULL, name, "an engine of the config (--methods)", resolved);
            return NULL;
        }
        if (mb_index_of(unwanted, name) < 0)
            mb_set(chosen, name, mb_value_ref(mb_get(resolved, name)));
    }
    if (mb_length(chosen) > 0)
        return g_steal_pointer(&chosen);
    mb_set_error(error, MB_ERROR_INVALID, "--methods and --exclude leave no engine to run");
    return NULL;
}

mb_status mb_engine_judge(const mb_engine *engine, const mb_outcome *outcome, const char **answer)
{
    const mb_value *codes = mb_get(engine->settings, "return_codes");
    bool crashed = outcome->status == MB_CRASHED;
    mb_status status = MB_ERRORED;
    const char *unused;
    char code[16], signal[16];

    *answer = NULL;
    if (outcome->exit_code < 0 || outcome->start_errno)
        return outcome->status;
    g_snprintf(code, sizeof code, "%d", outcome->exit_code);
    g_snprintf(signal, sizeof signal, "%d", 128 - outcome->exit_code);

    const mb_value *own =
        crashed && !mb_get(codes, code) ? mb_get(codes, signal) : mb_get(codes, code);
    if (own)
        read_entry(own, &status, answer, NULL);
    else if (crashed)
        status = MB_CRASHED;
    else if (mb_get(codes, CATCH_ALL))
        read_entry(mb_get(codes, CATCH_ALL), &status, &unused, NULL);
    else if (mb_kind_of(codes) == MB_NULL && outcome->exit_code <= 1)
        status = MB_FINISHED;
    return status;
}
