#include "cli/options.h"

#include <stdio.h>
#include <string.h>

#include "util/text.h"

/* Options that are settings, under the keys that a site profile has for them. */
static const struct {
    const char *option;
    char letter;
    bool for_slurm;
    const char *key, *value, *help;
} setting_options[] = {
    {"site", 0, false, "site", "NAME|FILE", "Take settings from a site profile"},
    {"backend", 0, false, "backend", "local|slurm", "Where to run"},
    {"jobs", 'j', false, "jobs", "N", "Repetitions at once on each node (default: 1)"},
    {"cpu-affinity", 'c', false, "cpu_affinity", "LIST", "Use only these CPUs, as 0-3,8"},
    {"launch", 0, true, "launch", "step|packed", "Slurm: a step per repetition, or per slot"},
    {"nodes", 0, true, "nodes", "N", "Slurm: how many nodes"},
    {"time", 0, true, "time", "T", "Slurm: time limit, as 30m, 2h or 1-00:00:00"},
    {"partition", 0, true, "partition", "NAME", "Slurm: partition"},
    {"account", 0, true, "account", "NAME", "Slurm: account"},
    {"qos", 0, true, "qos", "NAME", "Slurm: quality of service"},
    {"constraint", 0, true, "constraint", "FEATURES", "Slurm: features that the nodes must have"},
    {"reservation", 0, true, "reservation", "NAME", "Slurm: reservation"},
};
#define MAX_OWN_OPTIONS 24
#define N_SETTINGS G_N_ELEMENTS(setting_options)

typedef struct {
    char *settings[N_SETTINGS];
    gboolean no_bind;
    struct {
        gboolean flag;
        GStrv values;
    } own[MAX_OWN_OPTIONS];
} parsed_words;

static void add_entry(GArray *entries, const char *name, char letter, void *target,
                      const char *value, const char *help)
{
    /* As file names, GLib leaves the bytes alone whatever the locale. */
    GOptionEntry entry = {name,   letter, 0,    value ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
                          target, help,   value};

    /* A subcommand's own options come first, and keep their letters. */
    for (guint i = 0; i < entries->len; i++) {
        if (g_array_index(entries, GOptionEntry, i).short_name == letter)
            entry.short_name = 0;
    }
    g_array_append_val(entries, entry);
}

static void add_own_entries(GArray *entries, const mb_own_option *own, parsed_words *parsed)
{
    for (size_t i = 0; own && own[i].name; i++) {
        g_assert(i < MAX_OWN_OPTIONS);
        add_entry(entries, own[i].name, own[i].letter,
                  own[i].value ? (void *)&parsed->own[i].values : &parsed->own[i].flag,
                  own[i].value, own[i].help);
        if (own[i].value)
            g_array_index(entries, GOptionEntry, entries->len - 1).arg =
                G_OPTION_ARG_FILENAME_ARRAY;
    }
}

static mb_value *collect_own(const mb_own_option *own, parsed_words *parsed)
{
    mb_value *given = mb_map();

    for (size_t i = 0; own && own[i].name; i++) {
        g_auto(GStrv) values = parsed->own[i].values;
        if (values || parsed->own[i].flag)
            mb_set(given, own[i].name,
                   values ? mb_strings((const char *const *)values) : mb_bool(true));
    }
    return given;
}

const char *mb_option_text(const mb_options *options, const char *name)
{
    const mb_value *values = mb_get(options->own, name);

    return mb_text(mb_item(values, mb_length(values) - 1));
}

static GArray *list_entries(mb_options *options, const mb_usage *usage, parsed_words *parsed)
{
    unsigned groups = usage->groups;
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    GOptionEntry operands = {G_OPTION_REMAINING, 0,    0,   G_OPTION_ARG_FILENAME_ARRAY,
                             &options->operands, NULL, NULL};

    add_entry(entries, "help", 'h', &options->help, NULL, "Show this help");
    add_own_entries(entries, usage->own_options, parsed);
    if (groups & MB_TAKES_JSON)
        add_entry(entries, "json", 0, &options->json, NULL, "Print one JSON document on stdout");
    if (groups & MB_TAKES_START) {
        add_entry(entries, "dry-run", 0, &options->dry_run, NULL,
                  "Check and show, but write nothing");
        add_entry(entries, "note", 0, &options->note, "TEXT", "Keep a note with the results");
        add_entry(entries, "force", 0, &options->force, NULL, "Run even on hardware that differs");
        add_entry(entries, "detach", 0, &options->detach, NULL, "Start, and return at once");
        add_entry(entries, "no-bind", 0, &parsed->no_bind, NULL,
                  "Do not bind repetitions to cores");
    }
    for (size_t i = 0; i < N_SETTINGS; i++) {
        if (groups & (i == 0 ? MB_TAKES_SITE : MB_TAKES_START))
            add_entry(entries, setting_options[i].option, setting_options[i].letter,
                      &parsed->settings[i], setting_options[i].value, setting_options[i].help);
    }
    g_array_append_val(entries, operands);
    return entries;
}

/* Spells out a long option that was shortened without becoming ambiguous. */
static const GOptionEntry *find_entry(const GOptionEntry *entries, const char *typed, size_t length)
{
    const GOptionEntry *found = NULL;
    int n_found = 0;

    for (; entries->long_name; entries++) {
        if (strncmp(entries->long_name, typed, length) != 0)
            continue;
        if (!entries->long_name[length])
            return entries;
        found = entries;
        n_found++;
    }
    return n_found == 1 ? found : NULL;
}

static bool refuse_option(const GOptionEntry *entries, const char *typed, size_t length,
                          GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree char *name = g_strndup(typed, length);

    for (; entries->long_name; entries++)
        g_ptr_array_add(names, (char *)entries->long_name);

    const char *meant = mb_nearest_word(name, mb_texts_vector(names));
    return mb_fail(error, MB_ERROR_INVALID, "unknown or ambiguous option --%s%s%s%s", name,
                   meant ? " (did you mean --" : "", meant ? meant : "", meant ? "?)" : "");
}

/* pycobench takes "--cpu-affinity 0 1 2". */
static bool extend_cpu_list(GPtrArray *argv, const char *word)
{
    char **last = (char **)argv->pdata + argv->len - 1;
    bool is_list = g_str_has_prefix(*last, "--cpu-affinity=") ||
                   (argv->len > 1 && strcmp(last[-1], "--cpu-affinity") == 0);

    if (!is_list || !*word || word[strspn(word, G_CSET_DIGITS)])
        return false;

    g_autofree char *list = *last;
    *last = g_strconcat(list, ",", word, NULL);
    return true;
}

/* GLib takes neither "--dry" nor "-j4", and users type both. */
static bool spell_out(GPtrArray *argv, char **words, const GOptionEntry *entries, GError **error)
{
    for (bool is_value = false, are_operands = false; *words; words++) {
        const char *word = *words;
        are_operands |= !is_value && strcmp(word, "--") == 0;
        if (is_value || are_operands || word[0] != '-' || !word[1]) {
            if (!extend_cpu_list(argv, word))
                g_ptr_array_add(argv, g_strdup(word));
            is_value = false;
        } else if (word[1] == '-') {
            size_t length = strcspn(word + 2, "=");
            const GOptionEntry *entry = length ? find_entry(entries, word + 2, length) : NULL;
            if (!entry)
                return refuse_option(entries, word + 2, length, error);
            mb_texts_add(argv, "--%s%s", entry->long_name, word + 2 + length);
            is_value = entry->arg != G_OPTION_ARG_NONE && !word[2 + length];
        } else {
            mb_texts_add(argv, "%.2s", word);
            if (word[2])
                g_ptr_array_add(argv, g_strdup(word + 2));
        }
    }
    return true;
}

static mb_value *collect_settings(parsed_words *parsed)
{
    mb_value *settings = mb_map(), *slurm = mb_set(settings, "slurm", mb_map());

    for (size_t i = 0; i < N_SETTINGS; i++) {
        if (!parsed->settings[i])
            continue;

        g_autofree char *option = g_strconcat("--", setting_options[i].option, NULL);
        mb_value *value = mb_set(setting_options[i].for_slurm ? slurm : settings,
                                 setting_options[i].key, mb_string_take(parsed->settings[i]));
        mb_value_set_place(value, (mb_place){.file = g_intern_string(option)});
    }
    if (parsed->no_bind)
        mb_set(settings, "bind", mb_bool(false));
    return settings;
}

static bool take_operand(mb_options *options, const mb_usage *usage, GError **error)
{
    char **operands = options->operands;
    guint n = operands ? g_strv_length(operands) : 0;
    guint most = !usage->operand ? 0 : strstr(usage->operand, "...") ? G_MAXUINT : 1;

    if (n > most)
        return mb_fail(error, MB_ERROR_INVALID, "unexpected argument '%s'", operands[most]);
    if (n == 0 && usage->operand && usage->operand[0] != '[')
        return mb_fail(error, MB_ERROR_INVALID, "%s is missing", usage->operand);
    options->operand = n ? operands[0] : NULL;
    return true;
}

static void print_help(GOptionContext *context, const mb_usage *usage)
{
    g_autofree char *help = g_option_context_get_help(context, FALSE, NULL);
    const char *list = strstr(help, "Options:");

    printf("Usage: madbench %s [OPTIONS] %s\n\n%s.\n\n%sExample:\n  %s\n", usage->name,
           usage->operand ? usage->operand : "", usage->summary ? usage->summary : "Internal",
           list ? list : help, usage->example ? usage->example : "none");
}

bool mb_options_parse(mb_options *options, const mb_usage *usage, char **words, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GPtrArray) spelt = mb_texts_new();
    parsed_words parsed = {0};
    g_autoptr(GArray) list = list_entries(options, usage, &parsed);
    const GOptionEntry *entries = (const GOptionEntry *)(void *)list->data;

    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    g_ptr_array_add(spelt, g_strdup(usage->name));

    bool valid = spell_out(spelt, words, entries, error);
    g_auto(GStrv) argv = g_strdupv((char **)mb_texts_vector(spelt));
    valid = valid && g_option_context_parse_strv(context, &argv, error);
    options->settings = collect_settings(&parsed);
    options->own = collect_own(usage->own_options, &parsed);
    if (valid && options->help)
        print_help(context, usage);
    else if (valid)
        valid = take_operand(options, usage, error);
    return valid;
}

void mb_options_clear(mb_options *options)
{
    g_strfreev(options->operands);
    mb_value_unref(options->own);
    g_free(options->note);
    mb_value_unref(options->settings);
}
