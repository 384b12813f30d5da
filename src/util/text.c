#include "util/text.h"

#include <string.h>

GPtrArray *mb_texts_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void mb_texts_add(GPtrArray *texts, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(texts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void mb_texts_add_once(GPtrArray *texts, const char *text)
{
    if (text && !g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void mb_texts_sort(GPtrArray *texts)
{
    g_ptr_array_sort(texts, compare_texts);
}

char *mb_texts_join(const GPtrArray *texts, const char *separator)
{
    GString *joined = g_string_new(NULL);

    for (guint i = 0; i < texts->len; i++) {
        g_string_append(joined, i ? separator : "");
        g_string_append(joined, texts->pdata[i]);
    }
    return g_string_free(joined, FALSE);
}

const char *const *mb_texts_vector(GPtrArray *texts)
{
    g_ptr_array_add(texts, NULL);
    g_ptr_array_remove_index(texts, texts->len - 1);
    return (const char *const *)texts->pdata;
}

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b) || (strchr("-_ ", a) && strchr("-_ ", b));
}

/* Whether at most `edits` insertions, deletions, changes or swaps turn `a` into `b`. */
static bool within_edits(const char *a, const char *b, int edits)
{
    for (; *a && *b && same_letter(*a, *b); a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits-- == 0)
        return false;
    return within_edits(a + 1, b, edits) || within_edits(a, b + 1, edits) ||
           within_edits(a + 1, b + 1, edits) ||
           (a[0] == b[1] && a[1] == b[0] && within_edits(a + 2, b + 2, edits));
}

const char *mb_nearest_word(const char *word, const char *const *candidates)
{
    for (int edits = 0; edits <= 2; edits++) {
        for (const char *const *candidate = candidates; *candidate; candidate++) {
            int allowed = strlen(*candidate) >= 7 ? 2 : strlen(*candidate) >= 3 ? 1 : 0;
            if (edits <= allowed && within_edits(word, *candidate, edits))
                return *candidate;
        }
    }
    return NULL;
}

char *mb_shell_word(const char *word)
{
    static const char harmless[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%";

    return *word && !word[strspn(word, harmless)] ? g_strdup(word) : g_shell_quote(word);
}

void mb_append_printable(GString *out, const char *text)
{
    for (;; text++) {
        const char *start = text;
        while (!g_ascii_iscntrl(*text))
            text++;
        g_string_append_len(out, start, text - start);
        if (!*text)
            return;
        if (*text == '\n' || *text == '\t')
            g_string_append(out, *text == '\n' ? "\\n" : "\\t");
        else
            g_string_append_printf(out, "\\x%02x", (unsigned)*text);
    }
}

GPtrArray *mb_last_lines(const char *text, unsigned n)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    GPtrArray *last = mb_texts_new();

    for (guint i = g_strv_length(lines); i > 0 && last->len < n; i--) {
        if (*g_strchomp(lines[i - 1]))
            g_ptr_array_insert(last, 0, g_strdup(lines[i - 1]));
    }
    return last;
}
