/* Gives the references in a step's `with` their values. */
#include "run/pipeline_work.h"

#include <string.h>

#include "config/reference.h"
#include "run/pipeline_artifacts.h"
#include "util/files.h"
#include "util/json.h"

typedef struct {
    const mb_pipeline_work *work;
    const mb_step_result *result;
} resolving;

mb_value *mb_pipeline_recorded_outputs(const mb_pipeline_work *work, const mb_step_run *run)
{
    g_autoptr(mb_value) line = mb_pipeline_ledger_line(work->ledger, run->task);

    return mb_value_ref(mb_get(mb_get(line, "execution"), "outputs"));
}

/* By the folder's own name, since a script may have resolved the links on the way to it. */
bool mb_pipeline_names_scratch(const mb_pipeline_work *work, const mb_value *value)
{
    for (size_t i = 0; i < mb_length(value); i++) {
        if (mb_pipeline_names_scratch(work, mb_item(value, i)))
            return true;
    }
    return mb_text(value) && strstr(mb_text(value), strrchr(work->scratch, '/'));
}

static mb_value *resolve_upstream(const resolving *job, const mb_reference *reference,
                                  GError **error)
{
    const mb_pipeline *pipeline = job->work->pipeline;
    const char *name = reference->members[0];
    mb_step_run upstream =
        mb_pipeline_upstream(pipeline, job->result->run.execution,
                             g_hash_table_lookup(pipeline->test->steps_by_id, reference->name));

    if (reference->kind == MB_TO_ARTIFACT) {
        char *path = mb_step_artifact_path(job->work, &upstream, name, error);
        return path ? mb_string_take(path) : NULL;
    }

    g_autoptr(mb_value) outputs = mb_pipeline_recorded_outputs(job->work, &upstream);
    if (!mb_get(outputs, name))
        mb_set_error_at(error, reference->place, "the record of %s lacks the output '%s'",
                        upstream.execution->id, name);
    return mb_value_ref(mb_get(outputs, name));
}

static mb_value *resolve_reference(void *context, const mb_reference *reference, GError **error)
{
    const resolving *job = context;
    const mb_value *labels = job->work->pipeline->test->labels;

    if (reference->kind == MB_TO_MATRIX)
        return mb_resolve_dimension(job->result->dimensions, reference, error);
    if (reference->kind == MB_TO_INPUT)
        return mb_string_take(
            mb_path_from(job->work->staged, mb_get_text(labels, reference->name)));
    return resolve_upstream(job, reference, error);
}

/* ${{ inputs.ID }} has been made absolute already. */
static mb_value *resolve_input(void *context, const mb_value *given, GError **error)
{
    const char *staged = ((const resolving *)context)->work->staged, *text = mb_word(given);
    const char *relative = mb_path_is_within(text, staged) ? text + strlen(staged) : text;
    g_autofree char *path = mb_path_from(staged, text);

    relative += relative != text && *relative == '/';
    if (!mb_check_inner_path(given, relative, "the staged inputs", error))
        return NULL;
    if (!*text || !g_file_test(path, G_FILE_TEST_EXISTS)) {
        mb_set_error_at(error, given, "'%s' is not among the staged files; list it under 'inputs'",
                        relative);
        return NULL;
    }
    return mb_string(path);
}

static mb_value *resolve_from(void *context, const mb_value *given, const mb_value *field,
                              GError **error)
{
    const mb_pipeline_work *work = ((const resolving *)context)->work;
    g_autoptr(mb_value) path = resolve_input(context, given, error);

    if (!path)
        return NULL;

    const char *name = mb_text(path) + strlen(work->staged);
    const mb_value *document = mb_get(work->documents, name);
    if (!document)
        document =
            mb_set(work->documents, name, mb_json_load(mb_text(path), MB_MAX_SOURCE_BYTES, error));
    return document ? mb_value_ref(mb_json_field(document, name + 1, field, error)) : NULL;
}

mb_value *mb_pipeline_arguments(const mb_pipeline_work *work, const mb_step_result *result,
                                GError **error)
{
    resolving job = {work, result};
    mb_resolver resolver = {&job, resolve_reference, resolve_input, resolve_from};
    const mb_value *with = result->run.step->with;
    g_autoptr(mb_value) arguments = mb_map();

    for (size_t i = 0; i < mb_length(with); i++) {
        if (!mb_set_keyed(arguments, mb_value_ref(mb_key(with, i)),
                          mb_expand_value(mb_item(with, i), &resolver, error)))
            return NULL;
    }
    return g_steal_pointer(&arguments);
}
