#include "store/capture.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/key_lines.h"
#include "store/tasks_file.h"

#define TAIL_BYTES 16384
#define MAX_LINE_BYTES 16384
#define LINE_END_BYTES 64
/* Python's csv module, and with it pycobench's tabulator, stops at fields of 128 Ki characters. */
#define KEY_LINE_BYTES 65536
/* Beyond this share of the room, only keys that have not been seen yet are kept. */
#define REPEATED_KEY_BYTES (KEY_LINE_BYTES / 2)
#define ANSWER_BYTES 1024

static void extend_line(GString *line, const char *bytes, size_t size)
{
    g_string_append_len(line, bytes, (gssize)size);
    if (line->len <= MAX_LINE_BYTES)
        return;

    size_t kept = MAX_LINE_BYTES - LINE_END_BYTES;
    g_string_erase(line, (gssize)kept, (gssize)(line->len - MAX_LINE_BYTES));
    memset(line->str + kept - 3, '.', 3);
}

void mb_each_line(const char *path, guint64 offset, mb_line_visitor *visit, void *context)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_autoptr(GString) line = g_string_new(NULL);
    guint64 line_offset = offset;
    char chunk[65536];

    for (ssize_t n; fd >= 0 && (n = pread(fd, chunk, sizeof chunk, (off_t)offset)) > 0;
         offset += (guint64)n) {
        const char *rest = chunk;
        for (const char *end; (end = memchr(rest, '\n', (size_t)(chunk + n - rest)));
             rest = end + 1) {
            extend_line(line, rest, (size_t)(end - rest));
            visit(context, line->str, line->len, line_offset);
            g_string_truncate(line, 0);
            line_offset = offset + (guint64)(end + 1 - chunk);
        }
        extend_line(line, rest, (size_t)(chunk + n - rest));
    }
    if (line->len > 0)
        visit(context, line->str, line->len, line_offset);
    if (fd >= 0)
        close(fd);
}

typedef struct {
    GString *kept;
    guint64 tail_offset;
    bool with_keys;
    mb_key_lines reading;
    GHashTable *keys;
    guint64 n_left_out;
} capturing;

/* Neither a chatty key nor a flood of new ones may crowd out the answer. */
static bool has_room(capturing *state, mb_line_kind kind, const char *line, size_t length)
{
    size_t size = state->kept->len + length;

    if (kind == MB_LINE_STATISTICS)
        return state->kept->len < KEY_LINE_BYTES + TAIL_BYTES;

    const char *colon = memchr(line, ':', length);
    g_autofree char *key = g_strstrip(g_strndup(line, colon ? (size_t)(colon - line) : length));
    bool is_answer = kind == MB_LINE_ANSWER || strcmp(key, "result") == 0;
    if (g_hash_table_contains(state->keys, key))
        return size <= REPEATED_KEY_BYTES;
    if (size > KEY_LINE_BYTES && !(is_answer && length <= ANSWER_BYTES))
        return false;
    return g_hash_table_add(state->keys, g_steal_pointer(&key));
}

static void consider(void *context, const char *line, size_t length, guint64 offset)
{
    capturing *state = context;
    bool is_cut = state->tail_offset > 0;
    mb_line_kind kind = is_cut && state->with_keys
                            ? mb_key_lines_next(&state->reading, line, length)
                            : MB_LINE_DROPPED;

    /* Half a model would read as keys. */
    if (kind == MB_LINE_MODEL || (offset < state->tail_offset && kind == MB_LINE_DROPPED))
        return;
    if (offset < state->tail_offset && !has_room(state, kind, line, length)) {
        state->n_left_out++;
        return;
    }
    g_string_append_c(g_string_append_len(state->kept, line, (gssize)length), '\n');
}

char *mb_capture(const char *path, bool with_keys, guint64 *n_left_out)
{
    struct stat info;

    *n_left_out = 0;
    if (stat(path, &info) != 0 || info.st_size == 0)
        return g_strdup("");

    g_autoptr(GString) kept = g_string_new(NULL);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    capturing state = {.kept = kept,
                       .tail_offset = (guint64)MAX(0, info.st_size - TAIL_BYTES),
                       .with_keys = with_keys,
                       .keys = keys};
    mb_each_line(path, with_keys || !state.tail_offset ? 0 : state.tail_offset - 1, consider,
                 &state);
    *n_left_out = state.n_left_out;

    g_autofree char *valid = g_utf8_make_valid(kept->str, (gssize)kept->len);
    GString *stored = g_string_new(NULL);
    g_strstrip(valid);
    mb_tasks_encode(stored, valid, strlen(valid));
    return g_string_free(stored, FALSE);
}
