#include "run/sweep_work.h"

#include <string.h>
#include <sys/stat.h>

#include "run/staging.h"
#include "store/sweep_paths.h"
#include "util/copy.h"
#include "util/digest.h"
#include "util/files.h"

/* Hashing takes longer than copying, so a large file, and the rest of a large folder such as a
 * gridpack, are known by size and time instead. */
#define MAX_HASHED_FILE_BYTES (1 << 20)
#define MAX_HASHED_BYTES (2 << 20)

bool mb_sweep_find_inputs(mb_sweep_work *work, GError **error)
{
    g_clear_pointer(&work->inputs, g_ptr_array_unref);
    work->inputs = mb_find_inputs(&work->base, work->sweep->test->inputs, error);
    return work->inputs != NULL;
}

static char *stem_of(const char *path)
{
    char *stem = g_path_get_basename(path), *dot = strrchr(stem, '.');

    if (dot && dot != stem)
        *dot = '\0';
    return stem;
}

char *mb_sweep_card_stem(const mb_sweep_test *test, size_t card)
{
    g_autofree char *stem = stem_of(mb_text(mb_item(test->proc_cards, card)));

    for (size_t i = 0; i < card; i++) {
        g_autofree char *earlier = stem_of(mb_text(mb_item(test->proc_cards, i)));
        if (strcmp(earlier, stem) == 0)
            return g_strdup_printf("%s.%zu", stem, card + 1);
    }
    return g_steal_pointer(&stem);
}

/* MadGraph cannot read a card whose path has a blank or a quote. The number keeps names apart. */
char *mb_sweep_card_copy(const mb_sweep_work *work, size_t version, size_t card)
{
    g_autofree char *name =
        g_path_get_basename(mb_text(mb_item(work->sweep->test->proc_cards, card)));
    g_autofree char *entry =
        g_strdup_printf(MB_CARDS_DIR "/%zu/%s", card + 1,
                        g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+", '_'));

    return mb_sweep_scratch(work, version, entry);
}

static bool stage_version(const mb_sweep_work *work, size_t version, GError **error)
{
    const mb_value *cards = work->sweep->test->proc_cards;
    const char *root = work->base.workspace->root;
    g_autofree char *staged = mb_sweep_scratch(work, version, MB_STAGED_DIR);
    g_autofree char *processes = mb_sweep_scratch(work, version, MB_PROCESSES_DIR);
    g_autofree char *copies = mb_sweep_scratch(work, version, MB_CARDS_DIR);

    if (!mb_stage_inputs(&work->base, work->inputs, staged, error) ||
        !mb_dir_remove(copies, error) || !mb_dir_ensure(processes, error))
        return false;
    for (size_t i = 0; i < mb_length(cards); i++) {
        g_autofree char *from = mb_path_from(root, mb_text(mb_item(cards, i)));
        g_autofree char *to = mb_sweep_card_copy(work, version, i);
        if (g_file_test(from, G_FILE_TEST_IS_REGULAR) && !mb_copy_tree(from, to, NULL, error))
            return false;
    }
    return true;
}

bool mb_sweep_stage(mb_work *base, GError **error)
{
    const mb_sweep_work *work = (const mb_sweep_work *)base;

    for (size_t version = 0; version < work->sweep->n_versions; version++) {
        if (work->versions[version].selected && !stage_version(work, version, error))
            return false;
    }
    return true;
}

typedef struct {
    GChecksum *checksum;
    off_t bytes_left;
} hashing;

static bool hash_file(const char *path, const char *relative, const struct stat *info,
                      void *context, GError **error)
{
    hashing *job = context;
    bool is_read = info->st_size <= MIN(MAX_HASHED_FILE_BYTES, job->bytes_left);

    if (!S_ISREG(info->st_mode))
        return true;
    job->bytes_left -= is_read ? info->st_size : 0;

    g_autofree char *identity =
        is_read ? mb_file_sha256(path)
                : g_strdup_printf("%lld %lld", (long long)info->st_size, (long long)info->st_mtime);
    g_autofree char *line = g_strconcat("/", relative, "\n", identity, NULL);
    g_checksum_update(job->checksum, (const guchar *)line, (gssize)strlen(line) + 1);
    return true;
}

static void add_hashes(const mb_sweep_work *work, size_t version, mb_value *record)
{
    const mb_sweep_test *test = work->sweep->test;

    mb_set(record, "script_sha256", mb_string_take(mb_file_sha256(work->base.program)));
    if (mb_length(test->inputs) > 0) {
        g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
        g_autofree char *staged = mb_sweep_scratch(work, version, MB_STAGED_DIR);
        mb_tree_walk(staged, hash_file, &(hashing){checksum, MAX_HASHED_BYTES}, NULL);
        mb_set(record, "inputs_sha256", mb_string(g_checksum_get_string(checksum)));
    }

    mb_value *cards =
        mb_length(test->proc_cards) ? mb_set(record, "proc_cards_sha256", mb_map()) : NULL;
    for (size_t i = 0; i < mb_length(test->proc_cards); i++) {
        g_autofree char *copy = mb_sweep_card_copy(work, version, i);
        mb_set(cards, mb_text(mb_item(test->proc_cards, i)), mb_string_take(mb_file_sha256(copy)));
    }
}

bool mb_sweep_seal(mb_work *base, mb_try *try, GError **error)
{
    const mb_sweep_work *work = (const mb_sweep_work *)base;
    bool hashed = false;

    for (size_t version = 0; version < work->sweep->n_versions; version++) {
        g_autofree char *staged = mb_sweep_scratch(work, version, MB_STAGED_DIR);
        if (!work->versions[version].selected)
            continue;
        if (!mb_await_staged(staged, error))
            return false;
        if (!hashed)
            add_hashes(work, version, try->record);
        hashed = true;
    }
    mb_warn_of_changes(base, try, MB_SUMMARY_CSV);
    return true;
}
