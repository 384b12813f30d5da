#include "analysis/engine_runs.h"

#include <string.h>

#include "util/number.h"

#define MAX_DAMAGE_REPORTS 20

enum { STATUS, ENGINE, FIRST_PARAMETER };
enum { RETURN_CODE, OUTPUT, ERRORS, TIME, MAXRSS, ANSWER, FULL_TAIL };

/* How many fields follow the parameters has changed over pycobench's releases and forks. */
#define TAIL(n) (1U << (n))
#define MEASURED_TAILS (TAIL(MAXRSS) | TAIL(ANSWER) | TAIL(FULL_TAIL))

static const struct {
    const char *name;
    unsigned tails;
} statuses[] = {
    [MB_RUN_MISSING] = {"execute", TAIL(0)},
    [MB_RUN_TIMEOUT] = {"timeout", TAIL(0) | MEASURED_TAILS},
    [MB_RUN_MEMOUT] = {"memout", TAIL(0) | MEASURED_TAILS},
    [MB_RUN_ERROR] = {"error", TAIL(1) | MEASURED_TAILS},
    [MB_RUN_CRASH] = {"crash", MEASURED_TAILS},
    [MB_RUN_FINISHED] = {"finished", MEASURED_TAILS},
};

typedef struct {
    mb_engine_runs *runs;
    const char *file;
    const mb_warnings *warnings;
    GHashTable *instance_numbers; /* plus one */
    GHashTable *runs_by_engine;
    GStringChunk *keys;
    GString *key;
    guint n_parameters; /* of the latest execute row */
    bool is_uneven;
    guint n_damaged;
} reading;

/* Paths are long and share most of their bytes, so hashing them bytewise would dominate. */
static guint hash_by_words(const void *text)
{
    size_t length = strlen(text);
    guint64 hash = length;

    for (size_t at = 0; at < length; at += sizeof hash) {
        guint64 word = 0;
        if (length - at >= sizeof word)
            memcpy(&word, (const char *)text + at, sizeof word);
        else
            memcpy(&word, (const char *)text + at, length - at);
        hash = (hash ^ word) * G_GUINT64_CONSTANT(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    return (guint)hash;
}

static char *key_of(reading *in, char **parameters, guint n)
{
    if (n == 1)
        return parameters[0];
    g_string_truncate(in->key, 0);
    for (guint i = 0; i < n; i++)
        g_string_append_c(g_string_append(in->key, parameters[i]), '\x1f');
    return in->key->str;
}

static guint intern_instance(reading *in, char **parameters, guint n)
{
    mb_engine_runs *runs = in->runs;
    char *key = key_of(in, parameters, n);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(in->instance_numbers, key));
    mb_instance instance = {runs->parameters->len, n};

    if (number)
        return number - 1;
    for (guint i = 0; i < n; i++)
        g_ptr_array_add(runs->parameters, parameters[i]);
    g_array_append_val(runs->instances, instance);
    in->is_uneven |= runs->max_parameters && n != runs->max_parameters;
    runs->max_parameters = MAX(runs->max_parameters, n);
    g_hash_table_insert(in->instance_numbers, n == 1 ? key : g_string_chunk_insert(in->keys, key),
                        GUINT_TO_POINTER(runs->instances->len));
    return runs->instances->len - 1;
}

static GArray *intern_engine(reading *in, char *name)
{
    GArray *runs = g_hash_table_lookup(in->runs_by_engine, name);

    if (!runs) {
        runs = g_array_new(FALSE, TRUE, sizeof(mb_engine_run));
        g_ptr_array_add(in->runs->engines, name);
        g_ptr_array_add(in->runs->runs, runs);
        g_hash_table_insert(in->runs_by_engine, name, runs);
    }
    return runs;
}

static bool fits(const mb_tasks_row *row, mb_run_status status, size_t n_parameters)
{
    size_t n_tail = row->n_fields - FIRST_PARAMETER - n_parameters;
    double number;

    if (row->n_fields < FIRST_PARAMETER + n_parameters || n_tail > FULL_TAIL ||
        !(statuses[status].tails & TAIL(n_tail)))
        return false;

    char **tail = row->fields + FIRST_PARAMETER + n_parameters;
    return status != MB_RUN_FINISHED ||
           (mb_parse_real(tail[RETURN_CODE], &number) && mb_parse_real(tail[TIME], &number));
}

/* 0 if the row cannot be read. */
static guint count_parameters(reading *in, const mb_tasks_row *row, mb_run_status status)
{
    guint most = (guint)row->n_fields - FIRST_PARAMETER;

    if (status == MB_RUN_MISSING) {
        in->n_parameters = most;
        return most;
    }
    /* The lines of an input list may differ in length. */
    for (guint n = most; in->is_uneven && n > 0 && most - n <= FULL_TAIL; n--) {
        if (fits(row, status, n) &&
            g_hash_table_contains(in->instance_numbers,
                                  key_of(in, row->fields + FIRST_PARAMETER, n)))
            return n;
    }
    return fits(row, status, in->n_parameters) ? in->n_parameters : 0;
}

static void enter(reading *in, const mb_tasks_row *row, mb_run_status status, guint n_parameters)
{
    GArray *runs = intern_engine(in, row->fields[ENGINE]);
    guint instance = intern_instance(in, row->fields + FIRST_PARAMETER, n_parameters);
    char **tail = row->fields + FIRST_PARAMETER + n_parameters;
    size_t n_tail = row->n_fields - FIRST_PARAMETER - n_parameters;
    mb_engine_run run = {.status = status};

    if (status == MB_RUN_MISSING)
        return;
    if (status == MB_RUN_FINISHED)
        run = (mb_engine_run){status, tail[OUTPUT], tail[TIME], n_tail > MAXRSS ? tail[MAXRSS] : "",
                              n_tail > ANSWER ? tail[ANSWER] : ""};
    if (instance >= runs->len)
        g_array_set_size(runs, in->runs->instances->len);
    g_array_index(runs, mb_engine_run, instance) = run;
}

static void read_row(reading *in, const mb_tasks_row *row)
{
    size_t status = 0;

    while (status < G_N_ELEMENTS(statuses) &&
           strcmp(row->fields[STATUS], statuses[status].name) != 0)
        status++;

    bool is_known = status < G_N_ELEMENTS(statuses);
    guint n = row->is_whole && is_known && row->n_fields > FIRST_PARAMETER
                  ? count_parameters(in, row, status)
                  : 0;
    if (n > 0)
        enter(in, row, status, n);
    else if (++in->n_damaged > MAX_DAMAGE_REPORTS)
        return;
    else if (!row->is_whole)
        mb_warn(in->warnings, "%s:%u: this row is cut off before its line end, and does not count",
                in->file, row->line);
    else if (!is_known)
        mb_warn(in->warnings, "%s:%u: unknown run status '%.40s'; the row does not count", in->file,
                row->line, row->fields[STATUS]);
    else
        mb_warn(in->warnings,
                "%s:%u: this row is cut off, or has not %u parameter(s), and does not count; "
                "without execute rows, give --params-num",
                in->file, row->line, in->n_parameters);
}

mb_engine_runs *mb_engine_runs_read(mb_tasks_reader *reader, const mb_tasks_row *row,
                                    guint n_parameters, const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_engine_runs) runs = g_new(mb_engine_runs, 1);
    g_autoptr(GHashTable) instance_numbers = g_hash_table_new(hash_by_words, g_str_equal);
    g_autoptr(GHashTable) runs_by_engine = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) keys = g_string_chunk_new(1U << 16);
    g_autoptr(GString) key = g_string_new(NULL);
    reading in = {runs,
                  mb_tasks_name(reader),
                  warnings,
                  instance_numbers,
                  runs_by_engine,
                  keys,
                  key,
                  .n_parameters = MAX(n_parameters, 1)};

    *runs = (mb_engine_runs){.instances = g_array_new(FALSE, FALSE, sizeof(mb_instance)),
                             .parameters = g_ptr_array_new(),
                             .engines = g_ptr_array_new(),
                             .runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    for (; row; row = mb_tasks_next(reader))
        read_row(&in, row);
    if (in.n_damaged > MAX_DAMAGE_REPORTS)
        mb_warn(warnings, "%s: %u more rows do not count", in.file,
                in.n_damaged - MAX_DAMAGE_REPORTS);
    if (runs->instances->len == 0) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "%s holds no runs: expected the rows that 'madbench engines' writes, such as "
                     "execute;ENGINE;INSTANCE, in UTF-8",
                     in.file);
        return NULL;
    }
    if (n_parameters && n_parameters != runs->max_parameters)
        mb_warn(warnings,
                "%s: the execute rows have %u parameter(s), so --params-num %u is ignored", in.file,
                runs->max_parameters, n_parameters);
    for (guint i = 0; i < runs->runs->len; i++)
        g_array_set_size(runs->runs->pdata[i], runs->instances->len);
    return g_steal_pointer(&runs);
}

void mb_engine_runs_free(mb_engine_runs *runs)
{
    if (!runs)
        return;
    g_array_unref(runs->instances);
    g_ptr_array_unref(runs->parameters);
    g_ptr_array_unref(runs->engines);
    g_ptr_array_unref(runs->runs);
    g_free(runs);
}
