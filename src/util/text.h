/* Lists of strings, and text made fit for a shell, a terminal or a suggestion. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* An array that owns its strings. */
GPtrArray *mb_texts_new(void);
void mb_texts_add(GPtrArray *texts, const char *format, ...) G_GNUC_PRINTF(2, 3);
void mb_texts_add_once(GPtrArray *texts, const char *text); /* NULL adds nothing */
void mb_texts_sort(GPtrArray *texts);
char *mb_texts_join(const GPtrArray *texts, const char *separator);

/* The array as a NULL-terminated vector, valid until the array changes. */
const char *const *mb_texts_vector(GPtrArray *texts);

/* The candidate that `word` looks like a slip for, or NULL. */
const char *mb_nearest_word(const char *word, const char *const *candidates);

/* Quoted for a POSIX shell, if it needs to be. */
char *mb_shell_word(const char *word);

/* Appends `text` with control characters as escapes, so that it cannot steer a terminal. */
void mb_append_printable(GString *out, const char *text);

/* The last `n` lines that are not blank. */
GPtrArray *mb_last_lines(const char *text, unsigned n);

static inline const char *mb_plural(guint64 n)
{
    return n == 1 ? "" : "s";
}
