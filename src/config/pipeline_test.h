/* A pipeline, checked key by key, with each step's upstream steps and dimensions worked out. */
#pragma once

#include "config/test_file.h"

#define MB_PROCESS_WORKSPACE "process_workspace"
#define MB_MAX_SOURCE_BYTES (64U << 20)

typedef enum { MB_STEP_SCRIPT = -1, MB_STEP_CARDS, MB_STEP_PROCESS } mb_step_kind;

/* Constant values are borrowed from the test's file, and may be NULL. */
typedef struct {
    size_t index;
    const char *id;
    const mb_value *source; /* all that the file says about it */
    mb_step_kind kind;
    const mb_value *target; /* the script or the action */
    const mb_value *condition;
    mb_value *with;
    mb_value *outputs;   /* name to type, or to null */
    mb_value *stats;     /* names */
    mb_value *artifacts; /* name to {path, publish, allow_external_symlinks} */
    struct {
        bool enabled;
        const char *path;
        const mb_value *inputs, *env;
    } cache;
    unsigned repeat;
    GPtrArray *upstream; /* of mb_step, borrowed */
    bool *has_dimension; /* for each key of the matrix */
} mb_step;

typedef struct {
    mb_test_file *file;
    const char *name, *description, *plot;
    mb_value *matrix;       /* with the axes that JSON files give */
    mb_value *sources;      /* such a dimension to {source, field} */
    mb_value *source_texts; /* each of those files' paths to its bytes */
    mb_value *zip;          /* a list of groups */
    mb_value *inputs;       /* paths and patterns */
    mb_value *labels;       /* an input's id to its path */
    GPtrArray *steps;
    GHashTable *steps_by_id;
} mb_pipeline_test;

bool mb_is_pipeline(const mb_test_file *file);

/* The matrix's JSON files are read from below `sources_dir`. */
mb_pipeline_test *mb_pipeline_test_take(mb_test_file *file, const char *sources_dir,
                                        const mb_warnings *warnings, GError **error);
void mb_pipeline_test_free(mb_pipeline_test *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_pipeline_test, mb_pipeline_test_free)

/* A repeated step is a measurement, whose old numbers must not pass for new ones. */
static inline bool mb_step_is_cached(const mb_step *step)
{
    return step->cache.enabled && step->repeat == 1;
}

/* Whether `value` has the type that an output was declared with. */
bool mb_output_has_type(const mb_value *value, const mb_value *type);

/* The parts of mb_pipeline_test_take, each in a file of its own. */
bool mb_pipeline_read_matrix(mb_pipeline_test *test, const char *sources_dir, GError **error);
mb_step *mb_step_read(const mb_value *source, const mb_warnings *warnings, GError **error);
bool mb_step_link(mb_step *step, const mb_pipeline_test *test, GError **error);
void mb_step_free(mb_step *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_step, mb_step_free)
