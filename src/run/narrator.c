#include "run/narrator.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/io.h"
#include "util/process.h"
#include "util/text.h"

#define MAX_UNWRITTEN_BYTES (1U << 20)

/* A log that cannot be written stops nothing; a full disk shows at the next row. */
void mb_narrator_log(mb_narrator *narrator, const char *lines)
{
    if (narrator->log_fd >= 0)
        mb_write_all(narrator->log_fd, lines, strlen(lines));
    else if (narrator->unwritten->len < MAX_UNWRITTEN_BYTES)
        g_string_append(narrator->unwritten, lines);
}

static void emit_warning(void *context, const char *message)
{
    mb_narrator *narrator = context;
    g_autoptr(GString) line = g_string_new("[madbench] WARN: ");

    narrator->observer->warn(narrator->observer->context, message);
    mb_append_printable(line, message);
    mb_narrator_log(narrator, g_string_append_c(line, '\n')->str);
}

mb_narrator *mb_narrator_new(const mb_observer *observer)
{
    mb_narrator *narrator = g_new(mb_narrator, 1);

    *narrator = (mb_narrator){.warnings = {emit_warning, narrator},
                              .observer = observer,
                              .unwritten = g_string_new(NULL),
                              .log_fd = -1};
    return narrator;
}

void mb_narrator_free(mb_narrator *narrator)
{
    if (!narrator)
        return;
    mb_narrator_close_log(narrator);
    g_string_free(narrator->unwritten, TRUE);
    g_free(narrator);
}

bool mb_narrator_open_log(mb_narrator *narrator, const char *path, GError **error)
{
    mb_narrator_close_log(narrator);
    narrator->log_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (narrator->log_fd < 0)
        return mb_fail_errno(error, errno, "cannot write %s", path);
    mb_narrator_log(narrator, narrator->unwritten->str);
    g_string_truncate(narrator->unwritten, 0);
    return true;
}

void mb_narrator_close_log(mb_narrator *narrator)
{
    mb_close_fd(&narrator->log_fd);
}

void mb_narrate(mb_narrator *narrator, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new("[madbench] ");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mb_append_printable(line, text);
    narrator->observer->say(narrator->observer->context, line->str);
    mb_narrator_log(narrator, g_string_append_c(line, '\n')->str);
}

void mb_narrator_report(mb_narrator *narrator, const char *verdict)
{
    const mb_observer *observer = narrator->observer;

    if (verdict && observer->verdict)
        observer->verdict(observer->context, &narrator->progress, verdict);
    if (observer->progress)
        observer->progress(observer->context, &narrator->progress);
}
