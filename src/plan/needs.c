#include "plan/needs.h"

#include "base/clock.h"
#include "config/fields.h"
#include "util/number.h"

#define MAX_COUNT 65536

static const char *const resource_keys[] = {"cores", "smt", "gpus", "memory", NULL};

static bool fill_fields(mb_value *filled, const mb_value *map, const char *const *keys,
                        mb_demand_filler *fill, const void *context, GError **error)
{
    for (; *keys; keys++) {
        const mb_value *value = mb_get(map, *keys);
        if (value && !mb_set(filled, *keys, fill(value, context, error)))
            return false;
    }
    return true;
}

static bool read_limits(const mb_value *filled, mb_demand *demand, GError **error)
{
    const mb_value *memory = mb_get(filled, "memory"), *timeout = mb_get(filled, "timeout");

    if (mb_kind_of(memory) != MB_NULL && !mb_parse_size(mb_word(memory), 0, &demand->memory_bytes))
        return mb_fail_at(error, memory,
                          "memory must be a size with a unit, such as 500M or 4G, not '%s'",
                          mb_word(memory));
    if (mb_kind_of(timeout) != MB_NULL &&
        !mb_parse_duration(mb_word(timeout), MB_SECOND, &demand->timeout_ns))
        return mb_fail_at(error, timeout,
                          "timeout must be a duration above zero, such as 90, 1.5s, 10m, 2h or "
                          "10:00:00, not '%s'",
                          mb_word(timeout));
    return true;
}

bool mb_demand_read(const mb_value *holder, mb_demand_filler *fill, const void *context,
                    mb_demand *demand, GError **error)
{
    static const char *const own_keys[] = {"timeout", "warmup", NULL};
    g_autoptr(mb_value) filled = mb_map();
    const mb_value *resources = NULL;
    unsigned gpus = G_MAXUINT;
    bool smt = false;

    *demand = (mb_demand){0};
    if (!mb_field_map(holder, "resources", &resources, error) ||
        !mb_check_keys(resources, resource_keys, NULL, error) ||
        !fill_fields(filled, resources, resource_keys, fill, context, error) ||
        !fill_fields(filled, holder, own_keys, fill, context, error) ||
        !mb_field_count(filled, "cores", 1, MAX_COUNT, &demand->request.cores, error) ||
        !mb_field_count(filled, "gpus", 0, MAX_COUNT, &gpus, error) ||
        !mb_field_flag(filled, "smt", &smt, error) ||
        !mb_field_count(filled, "warmup", 0, MAX_COUNT, &demand->warmup, error))
        return false;
    demand->request.gpus = gpus == G_MAXUINT ? MB_ALL_GPUS : (int)gpus;
    if (mb_kind_of(mb_get(filled, "smt")) != MB_NULL)
        demand->request.smt = smt ? MB_SMT_ON : MB_SMT_OFF;
    return read_limits(filled, demand, error);
}

mb_needs *mb_needs_new(void)
{
    mb_needs *needs = g_new0(mb_needs, 1);

    needs->requests = g_array_new(FALSE, FALSE, sizeof(mb_need));
    return needs;
}

void mb_needs_free(mb_needs *needs)
{
    if (needs)
        g_array_unref(needs->requests);
    g_free(needs);
}

bool mb_request_equal(const mb_request *a, const mb_request *b)
{
    return a->cores == b->cores && a->gpus == b->gpus && a->smt == b->smt;
}

guint mb_needs_find(const mb_needs *needs, const mb_request *request)
{
    guint i = 0;

    while (i < needs->requests->len &&
           !mb_request_equal(&g_array_index(needs->requests, mb_need, i).request, request))
        i++;
    return i;
}

void mb_needs_add(mb_needs *needs, const mb_demand *demand, bool swept, const mb_value *from)
{
    mb_need added = {demand->request, swept, from};
    guint known = mb_needs_find(needs, &demand->request);

    needs->memory_bytes = MAX(needs->memory_bytes, demand->memory_bytes);
    if (known < needs->requests->len)
        g_array_index(needs->requests, mb_need, known).swept &= swept;
    else
        g_array_append_val(needs->requests, added);
}

mb_request mb_needs_per_node(const mb_needs *needs, unsigned jobs)
{
    mb_request most = {.cores = jobs, .smt = MB_SMT_OFF};
    unsigned fewest_cores = G_MAXUINT;
    int fewest_gpus = MAX_COUNT;

    for (guint i = 0; i < needs->requests->len; i++) {
        const mb_need *need = &g_array_index(needs->requests, mb_need, i);
        if (need->swept && mb_request_equal(&need->request, &MB_PREPARATION_DEMAND.request))
            continue;

        unsigned at_once = need->swept ? 1 : jobs;
        most.cores = MAX(most.cores, need->request.cores * at_once);
        most.gpus = MAX(most.gpus, need->request.gpus * (int)at_once);
        if (need->request.smt == MB_SMT_ON)
            most.smt = MB_SMT_ON;
        fewest_cores = MIN(fewest_cores, need->request.cores);
        fewest_gpus = MIN(fewest_gpus, need->request.gpus);
    }
    if (fewest_cores != G_MAXUINT) {
        most.cores = MAX(most.cores, fewest_cores * jobs);
        most.gpus = MAX(most.gpus, fewest_gpus * (int)jobs);
    }
    return most;
}
