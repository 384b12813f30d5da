/* Finds the engines' programs before anything runs, and makes each task's words. */
#include "run/engines_work.h"

#include <string.h>

#include "config/script.h"
#include "util/files.h"
#include "util/text.h"

static const char *directory_of(const mb_engines_work *work)
{
    return mb_word(mb_get(work->definition, "directory"));
}

static void fill(const mb_engines_work *work, size_t task, bool with_matches, GPtrArray *argv)
{
    mb_command_line_fill(mb_engine_of(work, task)->command,
                         mb_roster_at(work->roster, task)->fields + 1,
                         with_matches ? directory_of(work) : NULL, argv);
}

char *mb_engines_command_text(const mb_engines_work *work, size_t task)
{
    g_autoptr(GPtrArray) words = mb_texts_new();
    GString *text = g_string_new(NULL);

    fill(work, task, false, words);
    for (guint i = 0; i < words->len; i++)
        mb_append_printable(g_string_append(text, i ? " " : ""), words->pdata[i]);
    return g_string_free(text, FALSE);
}

static void free_program(void *program)
{
    g_free(((mb_program *)program)->path);
    g_free(program);
}

static bool find_program(mb_engines_work *work, const mb_engine *engine, const char *word,
                         GError **error)
{
    g_autofree char *path =
        strchr(word, '/') ? mb_path_from(directory_of(work), word) : g_find_program_in_path(word);
    const mb_value *cmd = mb_get(engine->settings, "cmd");

    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        return mb_fail_at(error, cmd, "the engine '%s' needs the program %s, which %s",
                          engine->name, word,
                          path ? "does not exist; the path is from the folder that you run in"
                               : "is not on PATH; install it, or give its path, as ./solver");

    bool needs_shell = g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && mb_script_is_bare(path);
    if (!needs_shell && !mb_script_check(path, error))
        return mb_blame(error, cmd);

    mb_program *program = g_new(mb_program, 1);
    *program = (mb_program){g_steal_pointer(&path), needs_shell};
    g_hash_table_insert(work->programs, g_strdup(word), program);
    return true;
}

bool mb_engines_check(mb_work *base, bool will_stage, GError **error)
{
    mb_engines_work *work = (mb_engines_work *)base;

    work->job_finds_programs &= will_stage;
    g_free(base->program);
    base->program = g_strdup(directory_of(work));
    if (!work->programs)
        work->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_program);
    for (guint i = 0; i < work->roster->tasks->len; i++) {
        const mb_roster_task *task = mb_roster_at(work->roster, i);
        const mb_engine *engine = mb_engine_of(work, i);
        if (!mb_engines_selects(work, i))
            continue;
        if (task->n_parameters < mb_command_line_n_parameters(engine->command))
            return mb_fail(error, MB_ERROR_INVALID,
                           "%s:%u: the engine '%s' uses $%u, but this instance has %u parameter%s; "
                           "separate them with ';'",
                           work->listing, task->line, engine->name,
                           mb_command_line_n_parameters(engine->command), task->n_parameters,
                           mb_plural(task->n_parameters));

        g_autoptr(GPtrArray) argv = mb_texts_new();
        fill(work, i, false, argv);
        if (strchr(argv->pdata[0], '*')) {
            g_ptr_array_set_size(argv, 0);
            fill(work, i, true, argv);
        }
        if (!g_hash_table_contains(work->programs, argv->pdata[0]) &&
            !find_program(work, engine, argv->pdata[0], work->job_finds_programs ? NULL : error) &&
            !work->job_finds_programs)
            return false;
    }
    return true;
}

void mb_engines_fill_argv(const mb_engines_work *work, size_t task, GPtrArray *argv)
{
    fill(work, task, true, argv);

    /* A pattern may match something else by now; such a word then fails to start. */
    const mb_program *program = g_hash_table_lookup(work->programs, argv->pdata[0]);
    if (!program)
        return;
    g_free(argv->pdata[0]);
    argv->pdata[0] = g_strdup(program->path);
    if (program->needs_shell)
        g_ptr_array_insert(argv, 0, g_strdup("/bin/sh"));
}

static void warn_of_changes(const mb_engines_work *work, const mb_try *try, const mb_try *first)
{
    const mb_value *now = mb_get(work->definition, "engines"),
                   *programs = mb_get(try->record, "programs");
    const mb_warnings *warnings = &work->base.narrator->warnings;

    for (size_t i = 0; i < mb_length(now); i++) {
        const char *name = mb_text(mb_key(now, i));
        const mb_value *before =
            mb_get(mb_get(mb_get(first->record, "definition"), "engines"), name);
        if (before && !mb_value_equal(before, mb_item(now, i)))
            mb_warn(warnings, "the engine '%s' differs from %s's: it was %s, and is %s", name,
                    first->name, mb_word(before), mb_word(mb_item(now, i)));
    }
    for (size_t i = 0; i < mb_length(programs); i++) {
        const mb_value *before =
            mb_get(mb_get(first->record, "programs"), mb_text(mb_key(programs, i)));
        if (before && !mb_value_equal(before, mb_item(programs, i)))
            mb_warn(warnings, "the program %s differs from %s's", mb_text(mb_key(programs, i)),
                    first->name);
    }
}

bool mb_engines_seal(mb_work *base, mb_try *try, GError **error)
{
    const mb_engines_work *work = (const mb_engines_work *)base;
    g_autoptr(mb_try) first = mb_try_reference(base->folder);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    mb_value *hashes = mb_set(try->record, "programs", mb_map());
    GHashTableIter iterator;
    void *program;

    for (g_hash_table_iter_init(&iterator, work->programs);
         g_hash_table_iter_next(&iterator, NULL, &program);)
        g_ptr_array_add(paths, ((mb_program *)program)->path);
    mb_texts_sort(paths);
    for (guint i = 0; i < paths->len; i++)
        mb_set(hashes, paths->pdata[i], mb_string_take(mb_file_sha256(paths->pdata[i])));
    if (first && first->number != try->number)
        warn_of_changes(work, try, first);
    return true;
}
