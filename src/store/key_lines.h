/* What a line of an engine's stdout means to a table. The runner uses it to keep those lines
 * of a long output that the table will read. */
#pragma once

#include <stddef.h>

typedef enum {
    MB_LINE_DROPPED,    /* a warning, or a line that says nothing to a table */
    MB_LINE_MODEL,      /* of an SMT model; leaving all of these out changes no table */
    MB_LINE_STATISTICS, /* of Z3's (:name value ...) block */
    MB_LINE_PAIR,       /* key: value, to be split at the first colon */
    MB_LINE_ANSWER,     /* sat, s SATISFIABLE and the like */
} mb_line_kind;

/* Zero at the start of a stream. */
typedef struct {
    enum { MB_OUTSIDE_BLOCKS, MB_IN_STATISTICS, MB_IN_MODEL, MB_AFTER_DEFINITION } block;
} mb_key_lines;

/* Takes the stream's next line, without its LF. It need not end in a NUL. */
mb_line_kind mb_key_lines_next(mb_key_lines *state, const char *line, size_t length);

/* "sat", "unsat" or "unknown" for a line that is a bare answer; otherwise NULL. */
const char *mb_bare_answer(const char *line, size_t length);
