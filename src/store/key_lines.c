#include "store/key_lines.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static size_t without_trailing_space(const char *line, size_t length)
{
    while (length > 0 && g_ascii_isspace(line[length - 1]))
        length--;
    return length;
}

static bool is_exactly(const char *line, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(line, word, length) == 0;
}

const char *mb_bare_answer(const char *line, size_t length)
{
    /* SMT-LIB, the SAT competition, and MiniSat. */
    static const char *const answers[][2] = {
        {"sat", "sat"},           {"unsat", "unsat"},           {"unknown", "unknown"},
        {"s SATISFIABLE", "sat"}, {"s UNSATISFIABLE", "unsat"}, {"s UNKNOWN", "unknown"},
        {"SATISFIABLE", "sat"},   {"UNSATISFIABLE", "unsat"},   {"INDETERMINATE", "unknown"},
    };

    length = without_trailing_space(line, length);
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        if (is_exactly(line, length, answers[i][0]))
            return answers[i][1];
    }
    return NULL;
}

static bool starts_definition(const char *line, size_t length)
{
    size_t indent = 0;

    while (indent < length && g_ascii_isspace(line[indent]))
        indent++;
    return indent > 0 && indent < length && line[indent] == '(';
}

mb_line_kind mb_key_lines_next(mb_key_lines *state, const char *line, size_t length)
{
    length = without_trailing_space(line, length);
    if (memmem(line, length, "WARNING", strlen("WARNING")))
        return MB_LINE_DROPPED;

    bool closes = length > 0 && line[length - 1] == ')';
    if (state->block == MB_IN_MODEL ||
        (state->block == MB_AFTER_DEFINITION && starts_definition(line, length))) {
        state->block = closes ? MB_AFTER_DEFINITION : MB_IN_MODEL;
        return MB_LINE_MODEL;
    }
    if (state->block == MB_IN_STATISTICS || (length >= 2 && memcmp(line, "(:", 2) == 0)) {
        state->block = closes ? MB_OUTSIDE_BLOCKS : MB_IN_STATISTICS;
        return MB_LINE_STATISTICS;
    }
    if (is_exactly(line, length, "(") || is_exactly(line, length, "(model")) {
        state->block = MB_IN_MODEL;
        return MB_LINE_MODEL;
    }
    state->block = MB_OUTSIDE_BLOCKS;
    if (memchr(line, ':', length))
        return MB_LINE_PAIR;
    return mb_bare_answer(line, length) ? MB_LINE_ANSWER : MB_LINE_DROPPED;
}
