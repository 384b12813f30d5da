#include "config/proc_card.h"

#include <stdbool.h>
#include <string.h>

#include "util/text.h"

/* Plug-ins add formats, but name them after these. */
static bool is_format(const char *word)
{
    static const char *const families[] = {"madevent",  "standalone", "matrix", "matchbox",
                                           "madweight", "pythia8",    "aloha",  "plugin"};

    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (g_str_has_prefix(word, families[i]) && strchr("_", word[strlen(families[i])]))
            return true;
    }
    return false;
}

/* output [FORMAT] [FOLDER] [-options] */
static void read_command(const char *command, GPtrArray *folders)
{
    g_auto(GStrv) parts = g_strsplit_set(command, " \t\r", -1);
    const char *words[3] = {NULL};
    size_t n = 0;

    for (char **part = parts; *part && **part != '-' && n < G_N_ELEMENTS(words); part++) {
        if (**part)
            words[n++] = *part;
    }
    if (n == 0 || strcmp(words[0], "output") != 0)
        return;

    const char *folder = n == 3 ? words[2] : n == 2 && !is_format(words[1]) ? words[1] : "";
    g_ptr_array_add(folders, g_strdup(strcmp(folder, "auto") == 0 ? "" : folder));
}

GPtrArray *mb_proc_card_outputs(const char *card)
{
    g_auto(GStrv) lines = g_strsplit(card, "\n", -1);
    GPtrArray *folders = mb_texts_new();

    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#")] = '\0';

        g_auto(GStrv) commands = g_strsplit(*line, ";", -1);
        for (char **command = commands; *command; command++)
            read_command(*command, folders);
    }
    return folders;
}

char *mb_madgraph_complaint(const char *stdout_text, const char *stderr_text)
{
    const char *sign = strstr(stderr_text, "interrupted in sub-command");

    if (!sign)
        sign = strstr(stderr_text, "interrupted with error");
    if (!sign)
        sign = strstr(stdout_text, "command not executed");
    if (!sign)
        return NULL;

    g_autoptr(GRegex) colour = g_regex_new("\x1b\\[[0-9;]*m", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(colour, sign, -1, 0, "", 0, NULL);
    g_auto(GStrv) lines = g_strsplit(plain, "\n", 4);
    if (g_strv_length(lines) == 4)
        g_clear_pointer(&lines[3], g_free);
    return g_strstrip(g_strjoinv(" ", lines));
}
