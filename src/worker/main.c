/* The worker: reads tasks on stdin and answers each on stdout. With --once it runs only one.
 * It stays small and links only libc, because a child's peak memory starts at its parent's. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/family.h"
#include "base/io.h"
#include "base/wire.h"
#include "worker/events.h"
#include "worker/places.h"
#include "worker/supervise.h"

/* Gathers a frame so that a usual one goes out in a single write. */
typedef struct {
    int fd;
    bool broken, in_slurm_step;
    size_t used;
    char bytes[16384];
} reply;

static void flush(reply *out)
{
    out->broken = out->broken || mb_write_all(out->fd, out->bytes, out->used) != 0;
    out->used = 0;
}

static void begin_frame(reply *out, mb_frame_type type, const void *start, size_t start_size,
                        size_t rest_size)
{
    mb_frame_header header = mb_frame_header_for(type, start_size + rest_size);

    memcpy(out->bytes, &header, sizeof header);
    memcpy(out->bytes + sizeof header, start, start_size);
    out->used = sizeof header + start_size;
}

static bool end_frame(reply *out)
{
    out->bytes[out->used++] = MB_FRAME_END;
    flush(out);
    return !out->broken;
}

static void append_file(reply *out, int fd, size_t size)
{
    while (size > 0) {
        size_t room = sizeof out->bytes - out->used;
        size_t wanted = size < room ? size : room;
        ssize_t n = read(fd, out->bytes + out->used, wanted);
        if (n <= 0) {
            /* The frame's size is already promised. */
            memset(out->bytes + out->used, ' ', wanted);
            n = (ssize_t)wanted;
        }
        out->used += (size_t)n;
        size -= (size_t)n;
        if (out->used == sizeof out->bytes)
            flush(out);
    }
}

static mb_output_state open_output(const char *path, int *fd, size_t *size)
{
    struct stat info;

    /* Without O_NONBLOCK, a FIFO in the file's place would block for ever. */
    *fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (*fd < 0)
        return errno == ENOENT ? MB_OUTPUT_ABSENT : MB_OUTPUT_UNREADABLE;
    if (fstat(*fd, &info) != 0 || !S_ISREG(info.st_mode))
        return MB_OUTPUT_NOT_A_FILE;
    if (info.st_size > MB_MAX_OUTPUT_BYTES)
        return MB_OUTPUT_TOO_LARGE;
    *size = (size_t)info.st_size;
    return MB_OUTPUT_READ;
}

static bool run_and_reply(const mb_task *task, reply *out)
{
    mb_outcome outcome = mb_supervise(task);
    size_t size = 0;
    int fd = -1;

    if (task->output_path && outcome.setup_fault == MB_SETUP_OK)
        outcome.output_state = open_output(task->output_path, &fd, &size);
    if (out->in_slurm_step)
        mb_write_all(STDERR_FILENO, MB_FENCE, strlen(MB_FENCE));
    begin_frame(out, MB_FRAME_OUTCOME, &outcome, sizeof outcome, size);
    append_file(out, fd, size);
    if (fd >= 0)
        close(fd);
    return end_frame(out);
}

/* Takes the payload, which is NULL if it could not be had. */
static bool serve_payload(char *payload, size_t size, reply *out)
{
    mb_task task;
    void *words = payload ? mb_task_decode(payload, size, &task) : NULL;
    bool served = words && run_and_reply(&task, out);

    if (served && task.next_places.work_dir && mb_events_stop() == MB_CARRY_ON)
        mb_places_anticipate(&task.next_places);
    free(words);
    free(payload);
    return served;
}

static bool serve_from_environment(const char *hex, reply *out)
{
    size_t size = strlen(hex) / 2;
    char *payload = malloc(size + 1);

    for (size_t i = 0; payload && i < size; i++)
        payload[i] = (char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    unsetenv(MB_TASK_VARIABLE);
    return serve_payload(payload, size, out);
}

static bool serve_from_stdin(reply *out)
{
    mb_frame_header header, expected = mb_frame_header_for(MB_FRAME_TASK, 0);

    if (!mb_events_read_header(&header) || header.size > MB_MAX_FRAME_BYTES ||
        memcmp(&header, &expected, offsetof(mb_frame_header, size)) != 0)
        return false;

    char *payload = malloc((size_t)header.size + 1);
    if (payload && !mb_events_read(payload, (size_t)header.size + 1)) {
        free(payload);
        return false;
    }
    return serve_payload(payload, header.size, out);
}

static bool say_hello(reply *out)
{
    char id[64] = "";

    if (out->in_slurm_step)
        snprintf(id, sizeof id, "%s.%s", getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"));
    begin_frame(out, MB_FRAME_HELLO, id, strlen(id), 0);
    return end_frame(out);
}

int main(int argc, char **argv)
{
    bool once = argc == 2 && strcmp(argv[1], "--once") == 0;

    if ((argc > 1 && !once) || isatty(STDIN_FILENO)) {
        fputs("This program is started by madbench; see 'madbench --help'.\n", stderr);
        return 2;
    }

    /* Tasks inherit stdin, which must be neither the runner's pipe nor the user's terminal. */
    int runner_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    if (runner_fd < 0 || close(STDIN_FILENO) != 0 || open("/dev/null", O_RDONLY) != STDIN_FILENO) {
        perror("madbench worker");
        return 2;
    }

    static reply out = {.fd = STDOUT_FILENO};
    out.in_slurm_step = getenv("SLURM_JOB_ID") && getenv("SLURM_STEP_ID");
    mb_events_init(runner_fd, out.in_slurm_step);
    mb_family_adopt_orphans();
    mb_family_take_name("mb-worker");

    bool serving = say_hello(&out);
    const char *given = once ? getenv(MB_TASK_VARIABLE) : NULL;
    if (serving && given)
        return !serve_from_environment(given, &out);
    while (serving)
        serving = serve_from_stdin(&out) && !once && mb_events_stop() == MB_CARRY_ON;
    mb_places_withdraw();
    return 0;
}
