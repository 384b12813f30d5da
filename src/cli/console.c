#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "run/follow.h"
#include "util/json.h"
#include "util/number.h"
#include "util/signals.h"
#include "util/text.h"

#define REDRAW_INTERVAL_NS (100 * MB_MILLISECOND)
#define MAX_BAR_COLUMNS 30
#define MAX_WARNINGS 50
#define CLEAR_LINE "\r\x1b[K"

struct mb_console {
    mb_observer observer;
    mb_narrator *narrator;
    FILE *stream;
    GHashTable *warned;
    bool bar_is_shown;
    uint64_t drawn_ns;
    uint64_t timed_from_ns; /* the pace is measured from here, */
    guint64 done_by_then, done;
    uint64_t last_done_ns; /* to here */
};

void mb_print_line(FILE *stream, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mb_append_printable(line, text);
    fputs(g_string_append_c(line, '\n')->str, stream);
}

void mb_print_json(const mb_value *document)
{
    g_autofree char *json = mb_json_dump(document, MB_JSON_STRICT);

    puts(json);
}

FILE *mb_console_stream(mb_console *console)
{
    if (console->bar_is_shown)
        fputs(CLEAR_LINE, console->stream);
    console->bar_is_shown = false;
    return console->stream;
}

static void say(void *context, const char *line)
{
    FILE *stream = mb_console_stream(context);

    mb_print_line(stream, "%s", line);
    fflush(stream);
}

/* A follower hears again what it has itself found in the test, so each is printed once. */
static void warn(void *context, const char *message)
{
    mb_console *console = context;
    guint n_before = g_hash_table_size(console->warned);

    if (n_before > MAX_WARNINGS || !g_hash_table_add(console->warned, g_strdup(message)))
        return;
    fflush(mb_console_stream(console));
    mb_print_line(stderr, MB_WARNING_PREFIX "%s",
                  n_before < MAX_WARNINGS ? message : "further warnings are in main.log only");
}

static void print_verdict(void *context, const mb_progress *progress, const char *line)
{
    const mb_console *console = context;

    fprintf(console->stream, "%" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT "%s%s\n", progress->n_done,
            progress->n_planned, *line == '\t' ? "" : " ", line);
    fflush(console->stream);
}

static void time_pace(mb_console *console, const mb_progress *progress, uint64_t now_ns)
{
    if (!console->timed_from_ns || progress->waiting_for || progress->n_done < console->done) {
        console->timed_from_ns = now_ns;
        console->done_by_then = progress->n_done;
    }
    if (progress->n_done != console->done)
        console->last_done_ns = now_ns;
    console->done = progress->n_done;
}

static void append_counts(GString *text, const mb_console *console, const mb_progress *progress,
                          uint64_t now_ns)
{
    guint64 n_timed = progress->n_done - console->done_by_then;

    g_string_append_printf(text, " %" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT, progress->n_done,
                           progress->n_planned);
    if (progress->n_failed)
        g_string_append_printf(text, ", %" G_GUINT64_FORMAT " failed", progress->n_failed);
    if (progress->waiting_for) {
        g_string_append_printf(text, ", %s", progress->waiting_for);
    } else if (n_timed > 0 && progress->n_done < progress->n_planned) {
        double each_ns = (double)(console->last_done_ns - console->timed_from_ns) / (double)n_timed;
        double left_ns = each_ns * (double)(progress->n_planned - progress->n_done) -
                         MIN(each_ns, (double)(now_ns - console->last_done_ns));
        g_string_append_printf(text, ", %s left", mb_format_duration((uint64_t)left_ns).text);
    }
}

static void draw_bar(void *context, const mb_progress *progress)
{
    mb_console *console = context;
    uint64_t now_ns = mb_now_ns();
    struct winsize window = {0};

    time_pace(console, progress, now_ns);
    if (console->bar_is_shown && now_ns - console->drawn_ns < REDRAW_INTERVAL_NS &&
        progress->n_done < progress->n_planned)
        return;

    g_autoptr(GString) counts = g_string_new(NULL);
    append_counts(counts, console, progress, now_ns);
    ioctl(fileno(console->stream), TIOCGWINSZ, &window);

    /* A line that wrapped could not be redrawn. */
    int room = (window.ws_col ? window.ws_col : 80) - 3;
    int width = CLAMP(room - (int)counts->len, 0, MAX_BAR_COLUMNS);
    guint64 filled = (guint64)width * progress->n_done / MAX(progress->n_planned, 1);
    fputs(CLEAR_LINE "[", console->stream);
    for (int i = 0; i < width; i++)
        fputc((guint64)i < filled ? '#' : '.', console->stream);
    fprintf(console->stream, "]%.*s", MAX(room - width, 0), counts->str);
    fflush(console->stream);
    console->bar_is_shown = true;
    console->drawn_ns = now_ns;
}

mb_console *mb_console_new(mb_console_mode mode)
{
    mb_console *console = g_new0(mb_console, 1);
    FILE *stream = mode == MB_CONSOLE_JSON ? stderr : stdout;
    bool has_bar = isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;

    console->observer =
        (mb_observer){.context = console,
                      .say = say,
                      .warn = warn,
                      .verdict = has_bar || mode == MB_CONSOLE_JOB ? NULL : print_verdict,
                      .progress = has_bar ? draw_bar : NULL};
    console->narrator = mb_narrator_new(&console->observer);
    console->stream = stream;
    console->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return console;
}

void mb_console_free(mb_console *console)
{
    if (!console)
        return;
    fflush(mb_console_stream(console));
    mb_narrator_free(console->narrator);
    g_hash_table_unref(console->warned);
    g_free(console);
}

mb_narrator *mb_console_narrator(mb_console *console)
{
    return console->narrator;
}

int mb_console_fail(mb_console *console, const GError *error)
{
    fflush(mb_console_stream(console));
    mb_print_line(stderr, MB_ERROR_PREFIX "%s", error->message);
    return mb_signals_received() ? 128 + mb_signals_received() : 2;
}
