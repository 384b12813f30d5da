/* The tasks of an engines run and what has become of each, as its tasks file has them. */
#pragma once

#include "madbench/task.h"
#include "store/tasks_file.h"

typedef struct {
    char **fields; /* its engine, then its parameters */
    guint n_parameters;
    guint line;        /* where it was listed */
    guint result_line; /* of the row that counts, if the file was read in one go */
    bool has_result;
    mb_status status;
    double user_s;
} mb_roster_task;

/* The columns of a result row that follow the parameters. */
enum { MB_RETURN_CODE, MB_STDOUT, MB_STDERR, MB_TIME, MB_MAXRSS, MB_ANSWER, MB_N_RESULT_FIELDS };

typedef struct {
    GArray *tasks; /* of mb_roster_task */
    GHashTable *numbers;
    guint most_parameters;
    size_t read_size; /* of the file, so far */
    guint64 inode;
} mb_roster;

mb_roster *mb_roster_new(void);
void mb_roster_free(mb_roster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_roster, mb_roster_free)

mb_roster_task *mb_roster_at(const mb_roster *roster, size_t task);

/* `fields` are the engine and the parameters. A task that is there already stays as it is. */
void mb_roster_add(mb_roster *roster, char *const *fields, size_t n_fields, guint line);

/* `result` has MB_N_RESULT_FIELDS texts, of which a row in an older format leaves some empty. */
typedef void mb_result_listener(void *context, size_t task, const char *const *result);

/* Reads the rows written since the last call, or all if the file was replaced. A finished row is
 * never overruled by a later failure. `listen` may be NULL. */
bool mb_roster_read(mb_roster *roster, const char *path, mb_result_listener *listen, void *context,
                    GError **error);

/* Cuts off what follows the last whole row that has been read. */
bool mb_roster_cut_torn_row(const mb_roster *roster, const char *path, GError **error);

/* Appends the task's result row, without recording it. */
void mb_roster_format_result(const mb_roster *roster, size_t task, mb_status status,
                             const char *const *result, GString *row);

/* Records a row that we have just appended ourselves, so that it need not be read. */
void mb_roster_note_appended(mb_roster *roster, size_t task, mb_status status,
                             const char *const *result, size_t size);

/* Writes a tasks file with every execute row, and those results that the roster has read from
 * `source`, which may be NULL, and still has. */
bool mb_roster_write(const mb_roster *roster, const char *source, const char *path, GError **error);

/* A free name to keep the file under. */
char *mb_tasks_backup_name(const char *path);

/* The folder beside a tasks file that holds the records of its tries. */
char *mb_tasks_run_dir(const char *path);

/* The reverse; NULL if the folder is not one of those. */
char *mb_tasks_file_of(const char *run_dir);
