#include "base/wire.h"

#include <stdlib.h>
#include <string.h>

/* The digit changes with the layout, so a worker of another release is noticed, not misread. */
#define MAGIC "\x1eMBNCH2"

typedef struct {
    uint64_t timeout_ns;
    uint64_t memory_bytes;
    uint32_t n_args;
    uint32_t n_env;
    uint64_t fresh_work_dir;
} task_numbers;

static const size_t string_fields[] = {
    offsetof(mb_task, places.work_dir),
    offsetof(mb_task, places.stdout_path),
    offsetof(mb_task, places.stderr_path),
    offsetof(mb_task, next_places.work_dir),
    offsetof(mb_task, next_places.stdout_path),
    offsetof(mb_task, next_places.stderr_path),
    offsetof(mb_task, output_path),
    offsetof(mb_task, cpus),
    offsetof(mb_task, numa),
    offsetof(mb_task, cgroup),
};
#define N_STRING_FIELDS (sizeof string_fields / sizeof *string_fields)

mb_frame_header mb_frame_header_for(mb_frame_type type, size_t size)
{
    return (mb_frame_header){.magic = MAGIC, .type = (char)type, .size = (uint32_t)size};
}

bool mb_frame_find(const char *bytes, size_t size, mb_frame *frame, size_t *used)
{
    mb_frame_header header;

    for (*used = 0; size - *used >= sizeof header; ++*used) {
        if (memcmp(bytes + *used, MAGIC, sizeof header.magic) != 0)
            continue;
        memcpy(&header, bytes + *used, sizeof header);
        if (header.size > MB_MAX_FRAME_BYTES)
            continue;
        if (size - *used < sizeof header + header.size + 1)
            return false;
        *frame = (mb_frame){.type = (mb_frame_type)header.type,
                            .payload = bytes + *used + sizeof header,
                            .size = header.size};
        *used += sizeof header + header.size + 1;
        return true;
    }
    return false;
}

static uint32_t count_words(const char *const *words)
{
    uint32_t n = 0;

    while (words[n])
        n++;
    return n;
}

static void emit_word(const char *word, mb_wire_sink *emit, void *sink)
{
    emit(sink, word, strlen(word) + 1);
}

void mb_task_encode(const mb_task *task, mb_wire_sink *emit, void *sink)
{
    task_numbers numbers = {.timeout_ns = task->timeout_ns,
                            .memory_bytes = task->memory_bytes,
                            .n_args = count_words(task->argv),
                            .n_env = count_words(task->env),
                            .fresh_work_dir = task->fresh_work_dir};

    emit(sink, &numbers, sizeof numbers);
    for (size_t i = 0; i < N_STRING_FIELDS; i++) {
        const char *text = *(const char *const *)((const char *)task + string_fields[i]);
        emit_word(text ? text : "", emit, sink);
    }
    for (uint32_t i = 0; i < numbers.n_args; i++)
        emit_word(task->argv[i], emit, sink);
    for (uint32_t i = 0; i < numbers.n_env; i++)
        emit_word(task->env[i], emit, sink);
}

static bool take_words(const char **cursor, const char *end, const char **words, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        const char *terminator = memchr(*cursor, '\0', (size_t)(end - *cursor));
        if (!terminator)
            return false;
        words[i] = *cursor;
        *cursor = terminator + 1;
    }
    return true;
}

void *mb_task_decode(const char *payload, size_t size, mb_task *task)
{
    task_numbers numbers;
    const char *fields[N_STRING_FIELDS];

    if (size < sizeof numbers)
        return NULL;
    memcpy(&numbers, payload, sizeof numbers);
    if (numbers.n_args == 0 || numbers.n_args > size || numbers.n_env > size)
        return NULL;

    const char *cursor = payload + sizeof numbers, *end = payload + size;
    const char **words = calloc((size_t)numbers.n_args + numbers.n_env + 2, sizeof *words);
    if (!words || !take_words(&cursor, end, fields, N_STRING_FIELDS) ||
        !take_words(&cursor, end, words, numbers.n_args) ||
        !take_words(&cursor, end, words + numbers.n_args + 1, numbers.n_env)) {
        free(words);
        return NULL;
    }
    *task = (mb_task){.argv = words,
                      .env = words + numbers.n_args + 1,
                      .timeout_ns = numbers.timeout_ns,
                      .memory_bytes = numbers.memory_bytes,
                      .fresh_work_dir = numbers.fresh_work_dir};
    for (size_t i = 0; i < N_STRING_FIELDS; i++)
        *(const char **)((char *)task + string_fields[i]) = *fields[i] ? fields[i] : NULL;
    return words;
}
