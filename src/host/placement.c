#include "host/placement.h"

#include "host/gpu_grant.h"
#include "host/packing.h"
#include "util/text.h"

/* Cores that can stand in for each other: of one kind, with `threads` granted threads or more. */
typedef struct {
    int kind;
    int threads;
} core_class;

static mb_bitmap *pool_of(const mb_machine *machine, core_class class)
{
    mb_bitmap *pool = hwloc_bitmap_alloc();

    for (size_t i = 0; i < machine->n_cores; i++) {
        const mb_core *core = &machine->cores[i];
        if (core->kind == class.kind && hwloc_bitmap_weight(core->cpus) >= class.threads)
            hwloc_bitmap_set(pool, (unsigned)i);
    }
    return pool;
}

static unsigned pool_size(const mb_machine *machine, core_class class)
{
    g_autoptr(mb_bitmap) pool = pool_of(machine, class);

    return (unsigned)hwloc_bitmap_weight(pool);
}

static core_class best_class(const mb_machine *machine)
{
    core_class best = {0, 1};

    for (size_t i = 0; i < machine->n_cores; i++) {
        best.kind = MAX(best.kind, machine->cores[i].kind);
        best.threads = MAX(best.threads, hwloc_bitmap_weight(machine->cores[i].cpus));
    }
    return best;
}

static bool has_several_kinds(const mb_machine *machine)
{
    return pool_size(machine, (core_class){best_class(machine).kind, 1}) < machine->n_cores;
}

/* The class that fits the most slots, up to `jobs`; of equals, the fastest. */
static unsigned choose_class(const mb_machine *machine, const mb_request *request, unsigned jobs,
                             core_class *chosen)
{
    bool all_threads =
        request->smt == MB_SMT_ON || (request->smt == MB_SMT_UNSAID && !request->cores);
    core_class best = best_class(machine);
    unsigned most = 0;

    for (int kind = best.kind; kind >= 0; kind--) {
        for (int threads = all_threads ? best.threads : 1; threads >= 1; threads--) {
            core_class class = {kind, threads};
            unsigned fit = MIN(jobs, pool_size(machine, class) / MAX(request->cores, 1));
            if (fit > most) {
                most = fit;
                *chosen = class;
            }
        }
    }
    return most;
}

static bool shares_are_alike(const mb_machine *machine, const GArray *shares, bool one_numa_each)
{
    for (guint i = 0; i < shares->len; i++) {
        const mb_share *share = &g_array_index(shares, mb_share, i);
        if (!mb_share_is_near_its_gpus(machine, share) ||
            (one_numa_each && mb_count_numa_groups(machine, share->cores) > 1))
            return false;
    }
    return true;
}

/* The largest equal shares that leave no slot straddling NUMA nodes or far from its GPUs. */
static GArray *divide_evenly(const mb_machine *machine, const mb_bitmap *pool, unsigned n,
                             unsigned n_gpus)
{
    unsigned most = (unsigned)hwloc_bitmap_weight(pool) / n;
    bool one_numa_each = n >= mb_count_numa_groups(machine, pool);

    for (unsigned n_cores = most; n_cores > 0; n_cores--) {
        g_autoptr(GArray) shares = mb_pack(machine, pool, n, n_cores, n_gpus);
        if (shares_are_alike(machine, shares, one_numa_each))
            return g_steal_pointer(&shares);
    }
    return mb_pack(machine, pool, n, most, n_gpus);
}

static void free_slot(void *data)
{
    mb_slot *slot = data;

    hwloc_bitmap_free(slot->cores);
    hwloc_bitmap_free(slot->gpus);
    g_free(slot->cpus);
    g_free(slot->numa);
    g_ptr_array_unref(slot->gpu_tokens);
    g_ptr_array_unref(slot->env);
    g_free(slot);
}

/* A variable that does not apply is unset, in case an outer madbench has set it. */
static void add_environment(mb_slot *slot, const mb_machine *machine, const mb_request *request,
                            int n_cpus)
{
    g_autofree char *tokens = mb_texts_join(slot->gpu_tokens, ",");

    slot->env = mb_texts_new();
    if (slot->bound) {
        mb_texts_add(slot->env, "MADBENCH_CPUS=%s", slot->cpus);
        mb_texts_add(slot->env, "MADBENCH_NCPUS=%d", n_cpus);
    } else {
        mb_texts_add(slot->env, "MADBENCH_CPUS");
        mb_texts_add(slot->env, "MADBENCH_NCPUS");
    }
    mb_texts_add(slot->env, "MADBENCH_GPUS%s%s", *tokens ? "=" : "", tokens);
    if (request->gpus != MB_ALL_GPUS)
        mb_gpu_confine(machine->gpu_vendor, slot->gpu_tokens, slot->env);
}

/* A share without cores stands for the whole grant. */
static mb_slot *new_slot(const mb_machine *machine, const mb_request *request,
                         const mb_share *share, int threads, bool bound)
{
    g_autoptr(mb_bitmap) cpus = hwloc_bitmap_alloc();
    g_autoptr(mb_bitmap) numa = hwloc_bitmap_alloc();
    bool whole = hwloc_bitmap_iszero(share->cores);
    mb_slot *slot = g_new(mb_slot, 1);

    *slot = (mb_slot){.cores = hwloc_bitmap_dup(share->cores),
                      .gpus = hwloc_bitmap_dup(share->gpus),
                      .bound = bound,
                      .gpu_tokens = mb_texts_new(),
                      .core_kind = -1};
    for (size_t i = 0; i < machine->n_cores; i++) {
        int taken = 0;
        if (!whole && !hwloc_bitmap_isset(share->cores, (unsigned)i))
            continue;
        MB_EACH_BIT (cpu, machine->cores[i].cpus) {
            if (taken++ < threads)
                hwloc_bitmap_set(cpus, (unsigned)cpu);
        }
        hwloc_bitmap_or(numa, numa, machine->cores[i].numa);
    }
    if (!whole && has_several_kinds(machine))
        slot->core_kind = machine->cores[hwloc_bitmap_first(share->cores)].kind;
    MB_EACH_BIT (gpu, share->gpus)
        g_ptr_array_add(slot->gpu_tokens, g_strdup(machine->gpus[gpu].token));
    slot->cpus = mb_bitmap_list(cpus);
    slot->numa = mb_bitmap_list(numa);
    add_environment(slot, machine, request, hwloc_bitmap_weight(cpus));
    return slot;
}

static void refuse_cores(const mb_machine *machine, const mb_request *request, unsigned n,
                         GError **error)
{
    g_autoptr(mb_bitmap) cpus = mb_machine_cpus(machine);
    g_autofree char *list = mb_bitmap_list(cpus);
    g_autoptr(GString) kinds = g_string_new(NULL);
    unsigned each = MAX(request->cores, 1);

    for (int kind = best_class(machine).kind; has_several_kinds(machine) && kind >= 0; kind--) {
        unsigned size = pool_size(machine, (core_class){kind, 1});
        if (size > 0)
            g_string_append_printf(kinds, "%s%u",
                                   kinds->len ? " + " : ", and slots never mix kinds: ", size);
    }

    g_autofree char *times = n > 1 ? g_strdup_printf(" for each of %u at once (-j)", n) : NULL;
    mb_set_error(error, MB_ERROR_INVALID,
                 "asked for %u physical core%s%s, but there %s only %zu available (CPUs %s)%s. "
                 "Ask for fewer, or share them with --no-bind",
                 each, mb_plural(each), times ? times : "", machine->n_cores == 1 ? "is" : "are",
                 machine->n_cores, list, kinds->str);
}

static void refuse_gpus(const mb_machine *machine, const mb_request *request, unsigned n,
                        GError **error)
{
    g_autofree char *times = n > 1 ? g_strdup_printf(" for each of %u at once (-j)", n) : NULL;

    mb_set_error(error, MB_ERROR_INVALID,
                 "asked for %d GPU%s%s, but there %s %zu available. Ask for fewer, or check what "
                 "nvidia-smi or rocm-smi lists and what CUDA_VISIBLE_DEVICES or "
                 "ROCR_VISIBLE_DEVICES allows",
                 request->gpus, mb_plural((guint64)request->gpus), times ? times : "",
                 machine->n_gpus == 1 ? "is" : "are", machine->n_gpus);
}

GPtrArray *mb_place_slots(const mb_machine *machine, const mb_request *request,
                          const mb_placement_policy *policy, GError **error)
{
    unsigned n_gpus = (unsigned)MAX(request->gpus, 0), least = policy->up_to ? 1 : policy->jobs;
    unsigned n = n_gpus ? MIN(policy->jobs, (unsigned)machine->n_gpus / n_gpus) : policy->jobs;
    bool divides = policy->bind && (request->cores > 0 || policy->jobs > 1);
    bool one_thread = policy->bind && request->smt == MB_SMT_OFF;
    bool bound = divides || one_thread || policy->always_bind;
    core_class class = {0, one_thread ? 1 : G_MAXINT};

    if (n < least) {
        refuse_gpus(machine, request, least, error);
        return NULL;
    }
    if (divides && (n = choose_class(machine, request, n, &class)) < least) {
        refuse_cores(machine, request, least, error);
        return NULL;
    }
    if (bound && !machine->can_bind) {
        mb_set_error(error, MB_ERROR_INVALID, "this system cannot bind to cores; add --no-bind");
        return NULL;
    }

    g_autoptr(mb_bitmap) pool = divides ? pool_of(machine, class) : hwloc_bitmap_alloc();
    g_autoptr(GArray) shares =
        divides && !request->cores
            ? divide_evenly(machine, pool, n, n_gpus)
            : mb_pack(machine, pool, n, divides ? request->cores : 0, n_gpus);
    GPtrArray *slots = g_ptr_array_new_with_free_func(free_slot);
    for (guint i = 0; i < n; i++)
        g_ptr_array_add(slots, new_slot(machine, request, &g_array_index(shares, mb_share, i),
                                        class.threads, bound));
    return slots;
}
