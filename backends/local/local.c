#include "local/local.h"

#include "util/process.h"

static mb_value *survey(mb_backend *backend, const mb_backend_plan *plan,
                        const mb_warnings *warnings, GError **error)
{
    mb_value *here = mb_survey(&plan->options, error);
    mb_value *nodes = here ? mb_list() : NULL;

    if (here)
        mb_append(nodes, here);
    return nodes;
}

static void worker_command(const mb_backend *backend, const char *node, GPtrArray *argv)
{
    g_ptr_array_add(argv, mb_installed_path(MB_WORKER_PATH));
}

static void free_backend(mb_backend *backend)
{
    g_free(backend);
}

mb_backend *mb_local_backend_new(void)
{
    static const mb_backend_ops ops = {
        .survey = survey, .worker_command = worker_command, .free = free_backend};
    mb_backend *backend = g_new(mb_backend, 1);

    *backend = (mb_backend){.ops = &ops, .workers_are_nearby = true};
    return backend;
}
