#include "store/ledger.h"

#include "madbench/task.h"

typedef struct {
    char text[16];
} stamp;

struct mb_ledger {
    const mb_sweep *sweep;
    const mb_warnings *warnings;
    size_t n_values;
    mb_entry *entries;
    double *values;
    stamp *stamps;           /* per cell */
    guint32 *point_variants; /* of the point's first row, plus one */
    GPtrArray *variants;
    GHashTable *variant_numbers;
    mb_rows *rows;
    guint32 try_after; /* of `rows` */
    mb_tally tally;
};

mb_ledger *mb_ledger_new(const mb_sweep *sweep, const mb_warnings *warnings, GError **error)
{
    size_t n_values = mb_length(sweep->test->stats) + 1;
    double *values = g_try_malloc0_n(sweep->n_tasks, n_values * sizeof *values);

    if (!values) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "there is no memory for %zu statistics of %zu repetitions; list fewer stats",
                     n_values, sweep->n_tasks);
        return NULL;
    }

    mb_ledger *ledger = g_new(mb_ledger, 1);
    *ledger = (mb_ledger){
        .sweep = sweep,
        .warnings = warnings,
        .n_values = n_values,
        .entries = g_new0(mb_entry, sweep->n_tasks),
        .values = values,
        .stamps = g_new0(stamp, sweep->n_cells),
        .point_variants = g_new0(guint32, sweep->n_points),
        .variants = g_ptr_array_new_with_free_func((GDestroyNotify)mb_value_unref),
        .variant_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .tally = {.n_total = sweep->n_planned, .n_unfinished = sweep->n_planned},
    };
    return ledger;
}

void mb_ledger_free(mb_ledger *ledger)
{
    if (!ledger)
        return;
    mb_rows_close(ledger->rows);
    g_hash_table_unref(ledger->variant_numbers);
    g_ptr_array_unref(ledger->variants);
    g_free(ledger->point_variants);
    g_free(ledger->stamps);
    g_free(ledger->values);
    g_free(ledger->entries);
    g_free(ledger);
}

static guint32 intern_variant(mb_ledger *ledger, const mb_value *args)
{
    if (!args)
        return 0;

    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(ledger->variant_numbers, mb_word(args)));
    if (number)
        return number;
    g_ptr_array_add(ledger->variants, mb_value_ref(args));
    g_hash_table_insert(ledger->variant_numbers, (char *)mb_word(args),
                        GUINT_TO_POINTER(ledger->variants->len));
    return ledger->variants->len;
}

static guint64 *counter_for(mb_tally *tally, const mb_entry *entry)
{
    if (!entry->try_after || entry->exit_code == MB_EXIT_UNFINISHED)
        return &tally->n_unfinished;
    return entry->exit_code == 0 ? &tally->n_successful : &tally->n_failed;
}

static void enter(mb_ledger *ledger, const mb_row *row)
{
    g_autoptr(mb_value) other_args = mb_rows_other_args(ledger->rows);
    mb_coordinates at = mb_sweep_decode(ledger->sweep, row->task);
    mb_entry *entry = &ledger->entries[row->task];
    double *values = ledger->values + row->task * ledger->n_values;

    --*counter_for(&ledger->tally, entry);
    *entry = (mb_entry){.try_after = ledger->try_after,
                        .exit_code = row->exit_code,
                        .variant = intern_variant(ledger, other_args),
                        .foreign_cpu = (float)row->foreign_cpu};
    ++*counter_for(&ledger->tally, entry);
    ledger->tally.n_rows_in_try++;
    ledger->tally.n_failed_in_try += row->exit_code != 0;

    for (size_t i = 0; i + 1 < ledger->n_values; i++)
        values[i] = mb_rows_stat(ledger->rows, i);
    values[ledger->n_values - 1] = row->wall_s;
    /* A retried row takes the place of the one that it replaces. */
    if (at.repetition == 0 || !ledger->stamps[at.cell].text[0])
        g_strlcpy(ledger->stamps[at.cell].text, row->timestamp, sizeof(stamp));
    if (!ledger->point_variants[at.point])
        ledger->point_variants[at.point] = entry->variant + 1;
}

bool mb_ledger_read_on(mb_ledger *ledger, mb_row_listener *listen, void *context, GError **error)
{
    const mb_row *row;

    while (ledger->rows) {
        if (!mb_rows_next(ledger->rows, &row, error))
            return false;
        if (!row)
            break;
        enter(ledger, row);
        if (listen)
            listen(context, row);
    }
    return true;
}

bool mb_ledger_catch_up(mb_ledger *ledger, const mb_run_folder *folder, mb_row_listener *listen,
                        void *context, GError **error)
{
    /* Listed first: once a later try exists, the earlier one is complete. */
    g_autoptr(GArray) numbers = mb_try_numbers(folder);

    for (guint i = 0; i < numbers->len; i++) {
        unsigned number = g_array_index(numbers, unsigned, i);
        if (number < ledger->try_after)
            continue;
        if (!mb_ledger_read_on(ledger, listen, context, error))
            return false;

        g_autofree char *dir = mb_try_dir(folder, number);
        mb_rows_close(ledger->rows);
        ledger->rows = mb_rows_open(ledger->sweep, dir, ledger->warnings);
        ledger->try_after = number + 1;
        ledger->tally.n_rows_in_try = ledger->tally.n_failed_in_try = 0;
    }
    return mb_ledger_read_on(ledger, listen, context, error);
}

const mb_sweep *mb_ledger_sweep(const mb_ledger *ledger)
{
    return ledger->sweep;
}

mb_tally mb_ledger_tally(const mb_ledger *ledger)
{
    return ledger->tally;
}

mb_entry mb_ledger_entry(const mb_ledger *ledger, size_t task)
{
    return ledger->entries[task];
}

const double *mb_ledger_values(const mb_ledger *ledger, size_t task)
{
    return ledger->values + task * ledger->n_values;
}

const char *mb_ledger_timestamp(const mb_ledger *ledger, size_t cell)
{
    return ledger->stamps[cell].text[0] ? ledger->stamps[cell].text : NULL;
}

mb_value *mb_ledger_args(const mb_ledger *ledger, size_t task)
{
    size_t point = task % ledger->sweep->n_points;
    const mb_entry *entry = &ledger->entries[task];
    guint32 variant = entry->try_after ? entry->variant : MAX(ledger->point_variants[point], 1) - 1;

    return variant ? mb_value_ref(ledger->variants->pdata[variant - 1])
                   : mb_sweep_args(ledger->sweep, point);
}
