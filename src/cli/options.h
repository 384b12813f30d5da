/* The command line of one subcommand. */
#pragma once

#include "util/value.h"

typedef enum {
    MB_TAKES_JSON = 1,
    MB_TAKES_SITE = 2,
    MB_TAKES_START = 4, /* --dry-run, --note, --force, and where to run */
} mb_option_groups;

/* An option that only one subcommand has. */
typedef struct {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* as the help shows it; NULL for a flag */
    const char *help;
} mb_own_option;

typedef struct {
    const char *name;
    const char *operand; /* as the help shows it: "TEST", "[RUN]", "RUN..."; NULL for none */
    unsigned groups;
    const char *summary; /* NULL hides a command that only madbench itself calls */
    const char *example;
    const mb_own_option *own_options; /* ends at a NULL name; may be NULL */
} mb_usage;

typedef struct {
    GStrv operands;      /* NULL if there are none */
    const char *operand; /* the first */
    gboolean help, json, dry_run, force, detach;
    char *note;
    mb_value *settings;
    mb_value *own; /* each own option that was given: true, or the list of its values */
} mb_options;

/* The last value given for one of the own options, or NULL. */
const char *mb_option_text(const mb_options *options, const char *name);

void mb_options_clear(mb_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_options, mb_options_clear)

/* `words` follow the subcommand's name. For --help, it prints the help and sets `help`. */
bool mb_options_parse(mb_options *options, const mb_usage *usage, char **words, GError **error);
