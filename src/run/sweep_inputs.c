#include "run/sweep_work.h"

#include <string.h>
#include <sys/stat.h>

#include "store/sweep_paths.h"
#include "util/copy.h"
#include "util/files.h"
#include "util/glob.h"
#include "util/text.h"

/* A larger input, such as a gridpack, is known by its size and time instead of its bytes. */
#define MAX_HASHED_BYTES (1 << 20)

bool mb_sweep_find_inputs(mb_sweep_work *work, GError **error)
{
    const mb_value *patterns = work->sweep->test->inputs;
    const char *root = work->base.workspace->root;

    g_clear_pointer(&work->inputs, g_ptr_array_unref);
    work->inputs = mb_texts_new();
    for (size_t i = 0; i < mb_length(patterns); i++) {
        const mb_value *pattern = mb_item(patterns, i);
        g_autoptr(GPtrArray) matches = mb_glob(root, mb_text(pattern));
        guint n_before = work->inputs->len;
        for (guint k = 0; k < matches->len; k++) {
            g_autofree char *path = mb_path_from(root, matches->pdata[k]);
            if (mb_path_is_within(work->base.scratch_dir, path))
                return mb_fail_at(error, pattern,
                                  "the input '%s' takes in the scratch folder; name what the "
                                  "script needs",
                                  mb_text(pattern));
            if (g_file_test(path, G_FILE_TEST_EXISTS))
                g_ptr_array_add(work->inputs, g_strdup(matches->pdata[k]));
        }
        if (work->inputs->len == n_before)
            return mb_fail_at(error, pattern,
                              "the input '%s' matches nothing; it is relative to the workspace, %s",
                              mb_text(pattern), root);
    }
    return true;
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

    if (!mb_dir_remove(staged, error) || !mb_dir_remove(copies, error) ||
        !mb_dir_ensure(staged, error) || !mb_dir_ensure(processes, error))
        return false;
    for (guint i = 0; i < work->inputs->len; i++) {
        g_autofree char *from = mb_path_from(root, work->inputs->pdata[i]);
        g_autofree char *to = mb_path_from(staged, work->inputs->pdata[i]);
        if (!mb_copy_tree(from, to, NULL, error))
            return false;
    }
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

static void hash_tree(GChecksum *checksum, const char *path, size_t root_length)
{
    struct stat info;

    if (lstat(path, &info) != 0)
        return;

    g_autoptr(GPtrArray) names = S_ISDIR(info.st_mode) ? mb_dir_list(path, NULL) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *child = g_build_filename(path, names->pdata[i], NULL);
        hash_tree(checksum, child, root_length);
    }
    if (!S_ISREG(info.st_mode))
        return;

    g_autofree char *identity =
        info.st_size <= MAX_HASHED_BYTES
            ? mb_file_sha256(path)
            : g_strdup_printf("%lld %lld", (long long)info.st_size, (long long)info.st_mtime);
    g_autofree char *line = g_strconcat(path + root_length, "\n", identity, NULL);
    g_checksum_update(checksum, (const guchar *)line, (gssize)strlen(line) + 1);
}

static void add_hashes(const mb_sweep_work *work, size_t version, mb_value *record)
{
    const mb_sweep_test *test = work->sweep->test;

    mb_set(record, "script_sha256", mb_string_take(mb_file_sha256(work->base.program)));
    if (mb_length(test->inputs) > 0) {
        g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
        g_autofree char *staged = mb_sweep_scratch(work, version, MB_STAGED_DIR);
        hash_tree(checksum, staged, strlen(staged));
        mb_set(record, "inputs_sha256", mb_string(g_checksum_get_string(checksum)));
    }

    mb_value *cards =
        mb_length(test->proc_cards) ? mb_set(record, "proc_cards_sha256", mb_map()) : NULL;
    for (size_t i = 0; i < mb_length(test->proc_cards); i++) {
        g_autofree char *copy = mb_sweep_card_copy(work, version, i);
        mb_set(cards, mb_text(mb_item(test->proc_cards, i)), mb_string_take(mb_file_sha256(copy)));
    }
}

static bool has_moved(const mb_value *run_dirs, const mb_value *before)
{
    for (size_t i = 0; i < mb_length(run_dirs); i++) {
        const mb_value *earlier = mb_get(before, mb_text(mb_key(run_dirs, i)));
        if (earlier && !mb_value_equal(earlier, mb_item(run_dirs, i)))
            return true;
    }
    return false;
}

static void warn_of_changes(const mb_sweep_work *work, const mb_try *try)
{
    static const char *const watched[][2] = {{"script_sha256", "the script differs"},
                                             {"inputs_sha256", "the inputs differ"},
                                             {"proc_cards_sha256", "the proc cards differ"},
                                             {"run_dirs", "the scratch folder differs"}};
    g_autoptr(mb_try) first = mb_try_reference(work->base.folder);

    for (size_t i = 0; first && first->number != try->number && i < G_N_ELEMENTS(watched); i++) {
        const mb_value *before = mb_get(first->record, watched[i][0]);
        const mb_value *now = mb_get(try->record, watched[i][0]);
        if (before && (g_str_equal(watched[i][0], "run_dirs") ? has_moved(now, before)
                                                              : !mb_value_equal(before, now)))
            mb_warn(&work->base.narrator->warnings,
                    "%s from %s's, and summary.csv will average repetitions of both; start a new "
                    "run if the change affects the measurements",
                    watched[i][1], first->name);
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
        if (!mb_path_await(staged, mb_now_ns() + MB_SHARED_FILE_PATIENCE_NS))
            return mb_fail(error, MB_ERROR_NOT_FOUND,
                           "%s cannot see %s, where the inputs were staged. The workdir must be on "
                           "a file system that all nodes share",
                           g_get_host_name(), staged);
        if (!hashed)
            add_hashes(work, version, try->record);
        hashed = true;
    }
    warn_of_changes(work, try);
    return true;
}
