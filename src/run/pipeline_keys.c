#include "run/pipeline_keys.h"

#include <string.h>

#include "run/madgraph.h"
#include "run/pipeline_artifacts.h"
#include "run/staging.h"
#include "store/cache.h"
#include "store/fingerprint.h"
#include "util/digest.h"
#include "util/files.h"
#include "util/json.h"

/* The Python MadBench's keys are of schema 1, so neither tool finds the other's entries. */
#define KEY_SCHEMA 2

struct mb_keys {
    const mb_pipeline_work *work;
    mb_value *machine;       /* NULL if the nodes are not all alike */
    mb_value *installations; /* version to stamp */
    char *staged_stamp;
    mb_digest staged;

    const mb_step *step;
    char *step_hash, *step_stamp;
    GPtrArray *step_files;
};

/* What merely using a folder leaves in it. */
static const char *const byproducts[] = {"__pycache__", ".git", NULL};

static const char *const build_variables[] = {"PATH",
                                              "LD_LIBRARY_PATH",
                                              "LD_PRELOAD",
                                              "LIBRARY_PATH",
                                              "CPATH",
                                              "PKG_CONFIG_PATH",
                                              "CC",
                                              "CXX",
                                              "FC",
                                              "F77",
                                              "CFLAGS",
                                              "CXXFLAGS",
                                              "CPPFLAGS",
                                              "FFLAGS",
                                              "FCFLAGS",
                                              "LDFLAGS",
                                              "NVCCFLAGS",
                                              "CUDA_HOME",
                                              "ROCM_PATH",
                                              "PYTHONPATH",
                                              "LOADEDMODULES",
                                              "CMAKE_PREFIX_PATH",
                                              NULL};

static mb_value *describe_machine(const mb_value *record)
{
    g_autofree char *hardware = mb_hardware_class(mb_get(record, "hardware"));
    const mb_value *nodes = mb_get(record, "nodes");

    for (size_t i = 0; i < mb_length(nodes); i++) {
        g_autofree char *other = mb_hardware_class(mb_get(mb_item(nodes, i), "hardware"));
        if (!mb_get(mb_item(nodes, i), "left_out") && strcmp(hardware, other) != 0)
            return NULL;
    }

    mb_value *machine = mb_map(), *software = mb_set(machine, "software", mb_map());
    mb_set(machine, "hardware", mb_string(hardware));
    mb_merge(software, mb_get(record, "software"));
    mb_set(software, "madbench", mb_int(KEY_SCHEMA));
    for (const char *const *name = build_variables; *name; name++)
        mb_set(machine, *name, mb_string(g_getenv(*name)));
    return machine;
}

static bool hash_staged(mb_keys *keys, GError **error)
{
    g_autofree char *stamp = mb_stamp_of(keys->work->staged, byproducts);

    if (g_strcmp0(stamp, keys->staged_stamp) == 0)
        return true;
    g_clear_pointer(&keys->staged_stamp, g_free);
    if (mb_digest_tree(keys->work->staged, &keys->staged, error))
        keys->staged_stamp = g_steal_pointer(&stamp);
    return keys->staged_stamp != NULL;
}

mb_keys *mb_keys_new(const mb_pipeline_work *work, const mb_try *try)
{
    mb_keys *keys = g_new(mb_keys, 1);

    *keys = (mb_keys){
        .work = work, .machine = describe_machine(try->record), .installations = mb_map()};
    /* Now, before a script leaves compiled modules there. A failure shows at the next use. */
    for (size_t i = 0; !keys->staged_stamp && i < work->pipeline->n_steps; i++) {
        if (mb_step_is_cached(work->pipeline->steps[i].step))
            hash_staged(keys, NULL);
    }
    return keys;
}

static void leave_step(mb_keys *keys)
{
    keys->step = NULL;
    g_clear_pointer(&keys->step_hash, g_free);
    g_clear_pointer(&keys->step_stamp, g_free);
    g_clear_pointer(&keys->step_files, g_ptr_array_unref);
}

void mb_keys_free(mb_keys *keys)
{
    if (!keys)
        return;
    leave_step(keys);
    g_free(keys->staged_stamp);
    mb_value_unref(keys->installations);
    mb_value_unref(keys->machine);
    g_free(keys);
}

static char *stamp_step_files(const mb_keys *keys)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    mb_stamp_tree(checksum, keys->work->staged, byproducts);
    for (guint i = 0; i < keys->step_files->len; i++) {
        g_autofree char *path =
            mb_path_from(keys->work->base.workspace->root, keys->step_files->pdata[i]);
        mb_stamp_tree(checksum, path, byproducts);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

/* Hashes what all of a step's executions share. */
static bool enter_step(mb_keys *keys, const mb_step *step, GError **error)
{
    const mb_pipeline_work *work = keys->work;
    const char *script = mb_get_text(work->scripts, step->id);
    g_autoptr(mb_value) shared = mb_map();
    mb_value *files = mb_set(shared, "files", mb_map()), *env = mb_set(shared, "env", mb_map());
    mb_digest digest;

    leave_step(keys);
    if (!keys->machine)
        return mb_fail(error, MB_ERROR_INVALID, "the job's nodes differ in hardware");
    keys->step_files = mb_find_inputs(&work->base, step->cache.inputs, error);
    if (!keys->step_files)
        return false;
    if (script)
        g_ptr_array_add(keys->step_files, g_strdup(script));
    keys->step_stamp = stamp_step_files(keys);
    for (guint i = 0; i < keys->step_files->len; i++) {
        const char *name = keys->step_files->pdata[i];
        g_autofree char *path = mb_path_from(work->base.workspace->root, name);
        if (!mb_digest_tree(path, &digest, error))
            return false;
        mb_set(files, g_path_is_absolute(name) ? "/script" : name, mb_string(digest.exact));
    }
    if (!hash_staged(keys, error))
        return false;
    for (size_t i = 0; i < mb_length(step->cache.env); i++) {
        const char *name = mb_text(mb_item(step->cache.env, i));
        mb_set(env, name, mb_string(g_getenv(name)));
    }
    mb_set(shared, "pipeline", mb_string(work->base.name));
    mb_set(shared, "machine", mb_value_ref(keys->machine));
    mb_set(shared, "staged", mb_string(keys->staged.exact));
    /* As text, since the order of `with` matters. */
    mb_set(shared, "step", mb_string_take(mb_json_dump(step->source, MB_JSON_COMPACT)));
    keys->step_hash = mb_json_sha256(shared);
    keys->step = step;
    return true;
}

static const mb_value *installation(const mb_keys *keys, const char *version, bool afresh)
{
    const mb_value *known = afresh ? NULL : mb_get(keys->installations, version);

    return known ? known
                 : mb_set(keys->installations, version,
                          mb_string_take(mb_madgraph_stamp(keys->work->base.workspace, version)));
}

typedef struct {
    const mb_pipeline_work *work;
    mb_value *parts;   /* of the key, in order */
    mb_value *digests; /* by absolute path */
} keying;

/* A path stands for what it holds, and the run's own folder counts as the same in every run. */
static bool add_text(const keying *job, const char *text, GError **error)
{
    const mb_pipeline_work *work = job->work;
    g_auto(GStrv) pieces = g_strsplit(text, work->scratch, -1);
    bool is_file = g_path_is_absolute(text) && g_file_test(text, G_FILE_TEST_IS_REGULAR);
    bool is_folder = g_path_is_absolute(text) && text[1] && g_file_test(text, G_FILE_TEST_IS_DIR);
    mb_digest digest;

    mb_append(job->parts, mb_strings((const char *const *)pieces));
    if ((!is_file && !is_folder) || mb_get(job->digests, text) ||
        mb_path_is_within(text, work->staged))
        return true;
    if (is_folder && !mb_path_is_within(text, work->scratch))
        return mb_append(job->parts, mb_string_take(mb_stamp_of(text, byproducts)));
    return mb_digest_tree(text, &digest, error) && mb_append(job->parts, mb_string(digest.exact));
}

static bool add_value(const keying *job, const mb_value *value, GError **error)
{
    if (mb_kind_of(value) == MB_STRING)
        return add_text(job, mb_text(value), error);
    mb_append(job->parts, mb_string(mb_kind_name(value)));
    mb_append(job->parts,
              mb_is_scalar(value) ? mb_value_ref(value) : mb_int((gint64)mb_length(value)));
    for (size_t i = 0; i < mb_length(value); i++) {
        if (mb_kind_of(value) == MB_MAP)
            mb_append(job->parts, mb_value_ref(mb_key(value, i)));
        if (!add_value(job, mb_item(value, i), error))
            return false;
    }
    return true;
}

/* The artifacts are hashed as they are now: another consumer may have altered them. */
static bool add_upstream(const keying *job, const mb_step_run *upstream, GError **error)
{
    g_autoptr(mb_value) outputs = mb_pipeline_recorded_outputs(job->work, upstream);
    g_auto(mb_harvest) harvest = {0};

    if (!mb_harvest_gather(&harvest, job->work, upstream, error))
        return false;
    mb_append(job->parts, mb_value_ref(harvest.digests));
    for (size_t i = 0; i < mb_length(harvest.artifacts); i++)
        mb_set(job->digests, mb_get_text(mb_item(harvest.artifacts, i), "path"),
               mb_value_ref(mb_item(harvest.digests, i)));
    return add_value(job, outputs, error);
}

void mb_cache_key_clear(mb_cache_key *key)
{
    g_free(key->entry_dir);
    g_free(key->ingredients);
}

bool mb_keys_find(mb_keys *keys, const mb_step_result *result, mb_cache_key *key, GError **error)
{
    const mb_pipeline_work *work = keys->work;
    const mb_step *step = result->run.step;

    if (!mb_step_is_cached(step))
        return true;
    if (keys->step != step && !enter_step(keys, step, error))
        return false;

    g_autoptr(mb_value) parts = mb_list();
    g_autoptr(mb_value) digests = mb_map();
    keying job = {work, parts, digests};
    const char *version = mb_pipeline_version(work->pipeline, result->run.execution);
    mb_append(parts, mb_string(keys->step_hash));
    mb_append(parts, mb_value_ref(result->dimensions));
    mb_append(parts, mb_value_ref(installation(keys, version, false)));
    for (guint i = 0; i < step->upstream->len; i++) {
        mb_step_run upstream =
            mb_pipeline_upstream(work->pipeline, result->run.execution, step->upstream->pdata[i]);
        if (!add_upstream(&job, &upstream, error))
            return false;
    }
    if (!add_value(&job, result->arguments, error))
        return false;
    key->ingredients = mb_json_sha256(parts);
    mb_append(parts, mb_madgraph_settings(work->base.workspace, version));

    g_autofree char *name = mb_json_sha256(parts);
    g_autofree char *root =
        step->cache.path ? mb_path_from(work->base.workspace->root, step->cache.path) : NULL;
    key->entry_dir =
        mb_cache_entry_dir(root, work->base.scratch_dir, work->base.name, step->id, name);
    return true;
}

char *mb_keys_place_to_store(mb_keys *keys, const mb_step_result *result, const mb_cache_key *key,
                             GError **error)
{
    g_autofree char *stamp = stamp_step_files(keys);
    g_auto(mb_cache_key) now = {0};

    if (mb_pipeline_names_scratch(keys->work, result->outputs)) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "an output names this run's scratch folder; pass files as artifacts");
        return NULL;
    }
    installation(keys, mb_pipeline_version(keys->work->pipeline, result->run.execution), true);
    mb_keys_find(keys, result, &now, NULL);

    /* A new MadGraph writes its settings as it first runs, and then generates by them. */
    bool is_unchanged = result->run.step->kind == MB_STEP_PROCESS
                            ? g_strcmp0(key->ingredients, now.ingredients) == 0
                            : g_strcmp0(key->entry_dir, now.entry_dir) == 0;
    if (is_unchanged && strcmp(stamp, keys->step_stamp) == 0)
        return g_steal_pointer(&now.entry_dir);
    mb_set_error(error, MB_ERROR_INVALID,
                 "its script, its inputs, an upstream artifact or MadGraph changed while it ran; "
                 "have the script copy what it alters");
    return NULL;
}
