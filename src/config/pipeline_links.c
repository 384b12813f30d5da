/* Checks what a step refers to, and infers its upstream steps and dimensions from that. */
#include "config/pipeline_test.h"

#include "config/condition.h"
#include "config/fields.h"

typedef struct {
    mb_step *step;
    const mb_pipeline_test *test; /* which so far knows only the earlier steps */
    bool matrix_only;
} linking;

static const mb_step *add_upstream(const linking *job, const char *id, const mb_value *place,
                                   GError **error)
{
    mb_step *upstream = g_hash_table_lookup(job->test->steps_by_id, id);

    if (!upstream) {
        g_autoptr(mb_value) earlier = mb_list();
        for (size_t i = 0; i < job->step->index; i++)
            mb_append(earlier, mb_string(((mb_step *)job->test->steps->pdata[i])->id));
        mb_fail_unknown(error, place, id, "an earlier step", earlier);
        return NULL;
    }
    if (!g_ptr_array_find(job->step->upstream, upstream, NULL))
        g_ptr_array_add(job->step->upstream, upstream);
    for (size_t i = 0; i < mb_length(job->test->matrix); i++)
        job->step->has_dimension[i] |= upstream->has_dimension[i];
    return upstream;
}

static bool check_declared(const mb_reference *reference, const char *name, const char *what,
                           const mb_value *declared, GError **error)
{
    return mb_get(declared, name) || mb_fail_unknown(error, reference->place, name, what, declared);
}

static bool link_reference(const linking *job, const mb_reference *reference, GError **error)
{
    size_t column;

    if (reference->kind == MB_TO_MATRIX) {
        if (mb_find_key(job->test->matrix, reference->name, &column))
            job->step->has_dimension[column] = true;
        return check_declared(reference, reference->name, "in the matrix", job->test->matrix,
                              error);
    }
    if (job->matrix_only)
        return mb_fail_at(error, reference->place,
                          "only ${{ matrix.NAME }} can stand here, since it is needed before any "
                          "step runs");
    if (reference->kind == MB_TO_INPUT)
        return check_declared(reference, reference->name, "the id of an input", job->test->labels,
                              error);

    const mb_step *upstream = add_upstream(job, reference->name, reference->place, error);
    bool is_output = reference->kind == MB_TO_OUTPUT;
    return upstream &&
           check_declared(reference, reference->members[0],
                          is_output ? "an output of that step" : "an artifact of that step",
                          is_output ? upstream->outputs : upstream->artifacts, error);
}

/* The values are not known yet, so null stands for each. */
static mb_value *visit_reference(void *job, const mb_reference *reference, GError **error)
{
    return link_reference(job, reference, error) ? mb_null() : NULL;
}

static mb_value *visit_input(void *job, const mb_value *path, GError **error)
{
    return mb_check_inner_path(path, mb_word(path), "the staged inputs", error) ? mb_null() : NULL;
}

static mb_value *visit_from(void *job, const mb_value *path, const mb_value *field, GError **error)
{
    return visit_input(job, path, error);
}

static bool visit(const mb_value *value, const mb_resolver *resolver, GError **error)
{
    g_autoptr(mb_value) expanded = value ? mb_expand_value(value, resolver, error) : mb_null();

    return expanded != NULL;
}

static bool visit_items(const mb_value *map, const mb_resolver *resolver, GError **error)
{
    for (size_t i = 0; i < mb_length(map); i++) {
        if (!visit(mb_item(map, i), resolver, error))
            return false;
    }
    return true;
}

bool mb_step_link(mb_step *step, const mb_pipeline_test *test, GError **error)
{
    linking job = {.step = step, .test = test};
    mb_resolver resolver = {&job, visit_reference, visit_input, visit_from};
    const mb_value *needs = NULL;
    size_t column;

    step->has_dimension = g_new0(bool, mb_length(test->matrix) + 1);
    if (mb_find_key(test->matrix, "mg_version", &column))
        step->has_dimension[column] = true;
    else if (step->kind == MB_STEP_PROCESS)
        return mb_fail_at(error, step->target,
                          "madgraph/process needs 'mg_version' in the matrix; name a folder of "
                          "MadGraph/ there");
    if (!visit_items(step->with, &resolver, error) ||
        !mb_field_texts(step->source, "needs", &needs, error))
        return false;
    for (size_t i = 0; i < mb_length(needs); i++) {
        if (!add_upstream(&job, mb_text(mb_item(needs, i)), mb_item(needs, i), error))
            return false;
    }
    job.matrix_only = true;
    return mb_condition_check(step->condition, &resolver, error) &&
           visit_items(step->artifacts, &resolver, error) &&
           visit_items(mb_get(step->source, "resources"), &resolver, error) &&
           visit(mb_get(step->source, "timeout"), &resolver, error) &&
           visit(mb_get(step->source, "warmup"), &resolver, error);
}
