#include "run/link.h"

#include <string.h>

#include "base/wire.h"
#include "util/text.h"

#define KEPT_DIAGNOSTICS_BYTES 8192
#define MAX_INLINE_TASK_BYTES 16384

static void append_bytes(void *string, const void *bytes, size_t size)
{
    g_string_append_len(string, bytes, (gssize)size);
}

/* NULL if the task must go through stdin. */
static char **environment_with(const mb_backend *backend, const mb_task *task)
{
    g_autoptr(GString) payload = g_string_new(NULL);
    g_autoptr(GString) hex = g_string_new(NULL);

    mb_task_encode(task, append_bytes, payload);
    if (!backend->worker_per_task || !backend->environment || payload->len > MAX_INLINE_TASK_BYTES)
        return NULL;
    for (size_t i = 0; i < payload->len; i++)
        g_string_append_printf(hex, "%02x", (guchar)payload->str[i]);
    return g_environ_setenv(g_strdupv(backend->environment), MB_TASK_VARIABLE, hex->str, TRUE);
}

mb_link *mb_link_start(const mb_backend *backend, const char *node, const mb_task *task,
                       GError **error)
{
    g_autoptr(mb_link) link = g_new0(mb_link, 1);
    g_autoptr(GPtrArray) argv = mb_texts_new();
    g_auto(GStrv) with_task = environment_with(backend, task);

    link->is_packed = backend->reports_steps && !backend->worker_per_task;
    link->to_worker = g_string_new(NULL);
    link->from_worker = g_string_new(NULL);
    link->diagnostics = g_string_new(NULL);
    link->output = g_string_new(NULL);
    backend->ops->worker_command(backend, node, argv);
    if (!mb_process_start(&link->process, mb_texts_vector(argv),
                          (const char *const *)(with_task ? with_task : backend->environment),
                          error))
        return NULL;
    if (!with_task)
        mb_link_send(link, task);
    return g_steal_pointer(&link);
}

void mb_link_free(mb_link *link)
{
    if (!link)
        return;
    mb_process_finish(&link->process, true);
    g_string_free(link->to_worker, TRUE);
    g_string_free(link->from_worker, TRUE);
    g_string_free(link->diagnostics, TRUE);
    g_string_free(link->output, TRUE);
    g_free(link->step);
    g_free(link);
}

/* `task` is NULL for a frame without a payload. */
static void send_frame(mb_link *link, mb_frame_type type, const mb_task *task)
{
    GString *out = link->to_worker;
    size_t start = out->len;
    mb_frame_header header;

    g_string_set_size(out, start + sizeof header);
    if (task)
        mb_task_encode(task, append_bytes, out);
    header = mb_frame_header_for(type, out->len - start - sizeof header);
    memcpy(out->str + start, &header, sizeof header);
    g_string_append_c(out, MB_FRAME_END);
    mb_process_write(link->process.in_fd, out);
}

void mb_link_send(mb_link *link, const mb_task *task)
{
    link->has_outcome = link->has_fence = false;
    send_frame(link, MB_FRAME_TASK, task);
}

void mb_link_ask_to_stop(mb_link *link)
{
    send_frame(link, MB_FRAME_STOP, NULL);
}

void mb_link_hang_up(mb_link *link)
{
    mb_close_fd(&link->process.in_fd);
}

void mb_link_prepare_poll(const mb_link *link, struct pollfd fds[MB_PROCESS_FDS])
{
    mb_process_prepare_poll(link ? &link->process : NULL, link && link->to_worker->len > 0, fds);
}

static void take_frame(mb_link *link, const mb_frame *frame)
{
    if (frame->type == MB_FRAME_HELLO && !link->greeted) {
        link->greeted = true;
        link->step = g_strndup(frame->payload, frame->size);
    } else if (frame->type == MB_FRAME_OUTCOME && frame->size >= sizeof link->outcome) {
        memcpy(&link->outcome, frame->payload, sizeof link->outcome);
        g_string_truncate(link->output, 0);
        append_bytes(link->output, frame->payload + sizeof link->outcome,
                     frame->size - sizeof link->outcome);
        link->has_outcome = (unsigned)link->outcome.status <= MB_MEMOUT;
    }
}

static void read_diagnostics(mb_link *link)
{
    GString *text = link->diagnostics;

    mb_process_read(&link->process.err_fd, text);

    const char *fence = strstr(text->str, MB_FENCE);
    if (fence) {
        link->has_fence = true;
        g_string_erase(text, fence - text->str, strlen(MB_FENCE));
    }
    if (text->len > KEPT_DIAGNOSTICS_BYTES)
        g_string_erase(text, 0, (gssize)(text->len - KEPT_DIAGNOSTICS_BYTES));
}

void mb_link_exchange(mb_link *link, const struct pollfd fds[MB_PROCESS_FDS])
{
    if (fds[0].revents)
        mb_process_write(link->process.in_fd, link->to_worker);
    if (fds[2].revents)
        read_diagnostics(link);
    if (fds[1].revents)
        mb_process_read(&link->process.out_fd, link->from_worker);
    for (bool found = fds[1].revents; found;) {
        mb_frame frame;
        size_t used;
        found = mb_frame_find(link->from_worker->str, link->from_worker->len, &frame, &used);
        if (found)
            take_frame(link, &frame);
        g_string_erase(link->from_worker, 0, (gssize)used);
    }
    if ((fds[1].revents || fds[2].revents) && link->is_packed && !mb_link_has_answered(link)) {
        g_string_append(link->to_worker, MB_NUDGE);
        mb_process_write(link->process.in_fd, link->to_worker);
    }
}

bool mb_link_has_answered(const mb_link *link)
{
    return link->has_outcome && (link->has_fence || !link->step || !*link->step);
}

bool mb_link_is_over(const mb_link *link)
{
    return link->process.out_fd < 0 && link->process.err_fd < 0;
}
