#include "host/packing.h"

/* A domain is the cores that agree in some of these. They are tried from the tightest on, and
 * overlap, because an L3 may span NUMA nodes, and a NUMA node packages. */
enum { SAME_L3 = 1, SAME_NUMA = 2, SAME_PACKAGE = 4 };
static const unsigned levels[] = {
    SAME_L3 | SAME_NUMA | SAME_PACKAGE,
    SAME_NUMA | SAME_PACKAGE,
    SAME_L3 | SAME_PACKAGE,
    SAME_PACKAGE,
    SAME_NUMA,
    0,
};

typedef struct {
    const mb_machine *machine;
    mb_bitmap *free_cores, *taken_cores, *free_gpus;
} packer;

/* Compared in order; lower is better. */
typedef struct {
    int terms[4];
} cost;

static bool is_cheaper(const cost *a, const cost *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(a->terms); i++) {
        if (a->terms[i] != b->terms[i])
            return a->terms[i] < b->terms[i];
    }
    return false;
}

static bool agree(const mb_core *a, const mb_core *b, unsigned level)
{
    return (!(level & SAME_L3) || a->l3 == b->l3) &&
           (!(level & SAME_NUMA) || a->numa_group == b->numa_group) &&
           (!(level & SAME_PACKAGE) || a->package == b->package);
}

static mb_bitmap *domain_of(const mb_machine *machine, const mb_bitmap *among, int core,
                            unsigned level)
{
    mb_bitmap *domain = hwloc_bitmap_alloc();

    MB_EACH_BIT (i, among) {
        if (agree(&machine->cores[i], &machine->cores[core], level))
            hwloc_bitmap_set(domain, (unsigned)i);
    }
    return domain;
}

static GPtrArray *split(const mb_machine *machine, const mb_bitmap *cores, unsigned level)
{
    GPtrArray *domains = g_ptr_array_new_with_free_func((GDestroyNotify)hwloc_bitmap_free);
    g_autoptr(mb_bitmap) rest = hwloc_bitmap_dup(cores);

    while (!hwloc_bitmap_iszero(rest)) {
        mb_bitmap *domain = domain_of(machine, rest, hwloc_bitmap_first(rest), level);
        hwloc_bitmap_andnot(rest, rest, domain);
        g_ptr_array_add(domains, domain);
    }
    return domains;
}

unsigned mb_count_numa_groups(const mb_machine *machine, const mb_bitmap *cores)
{
    g_autoptr(GPtrArray) groups = split(machine, cores, SAME_NUMA);

    return groups->len;
}

static int count_taken_beside(const packer *state, int core, unsigned level)
{
    int n = 0;

    MB_EACH_BIT (i, state->taken_cores)
        n += agree(&state->machine->cores[i], &state->machine->cores[core], level);
    return n;
}

/* Slots keep away from each other's memory first, then each other's package and cache. */
static cost crowding(const packer *state, const mb_bitmap *domain)
{
    int core = hwloc_bitmap_first(domain);

    return (cost){{count_taken_beside(state, core, SAME_NUMA),
                   count_taken_beside(state, core, SAME_PACKAGE),
                   count_taken_beside(state, core, SAME_L3 | SAME_PACKAGE)}};
}

/* The least crowded domain that holds `n` cores; if none does, the largest. */
static const mb_bitmap *choose_domain(const packer *state, const GPtrArray *domains, int n)
{
    const mb_bitmap *best = NULL;
    cost best_cost = {0};

    for (guint i = 0; i < domains->len; i++) {
        cost crowd = crowding(state, domains->pdata[i]);
        int missing = MAX(0, n - hwloc_bitmap_weight(domains->pdata[i]));
        cost total = {{missing, crowd.terms[0], crowd.terms[1], crowd.terms[2]}};
        if (!best || is_cheaper(&total, &best_cost)) {
            best = domains->pdata[i];
            best_cost = total;
        }
    }
    return best;
}

/* Adds `n` of `among` to `chosen`, from the tightest domain that holds them. */
static void choose_cores(const packer *state, const mb_bitmap *among, int n, mb_bitmap *chosen)
{
    size_t level = 0;
    g_autoptr(mb_bitmap) home = NULL;

    for (; !home; level++) {
        g_autoptr(GPtrArray) domains = split(state->machine, among, levels[level]);
        const mb_bitmap *domain = choose_domain(state, domains, n);
        if (hwloc_bitmap_weight(domain) >= n)
            home = hwloc_bitmap_dup(domain);
    }
    /* Use up its largest part, at the next level that has parts, and place the rest likewise. */
    for (level--; level > 0; level--) {
        g_autoptr(GPtrArray) parts = split(state->machine, home, levels[level - 1]);
        if (parts->len == 1)
            continue;

        const mb_bitmap *largest = choose_domain(state, parts, n);
        hwloc_bitmap_or(chosen, chosen, largest);
        hwloc_bitmap_andnot(home, home, largest);
        choose_cores(state, home, n - hwloc_bitmap_weight(largest), chosen);
        return;
    }
    MB_EACH_BIT (i, home) {
        if (n-- > 0)
            hwloc_bitmap_set(chosen, (unsigned)i);
    }
}

static mb_bitmap *cores_near(const mb_machine *machine, const mb_bitmap *among,
                             const mb_bitmap *gpus)
{
    mb_bitmap *near = hwloc_bitmap_alloc();

    MB_EACH_BIT (gpu, gpus) {
        MB_EACH_BIT (core, among) {
            if (hwloc_bitmap_intersects(machine->cores[core].cpus, machine->gpus[gpu].near))
                hwloc_bitmap_set(near, (unsigned)core);
        }
    }
    return near;
}

bool mb_share_is_near_its_gpus(const mb_machine *machine, const mb_share *share)
{
    g_autoptr(mb_bitmap) near = cores_near(machine, share->cores, share->gpus);

    return hwloc_bitmap_iszero(share->gpus) || hwloc_bitmap_isequal(near, share->cores);
}

/* Up to `n` free GPUs that sit where `first` sits. */
static mb_bitmap *gpus_beside(const packer *state, int first, int n)
{
    const mb_gpu *gpus = state->machine->gpus;
    mb_bitmap *group = hwloc_bitmap_alloc();

    MB_EACH_BIT (i, state->free_gpus) {
        if (hwloc_bitmap_isequal(gpus[i].near, gpus[first].near) && n-- > 0)
            hwloc_bitmap_set(group, (unsigned)i);
    }
    return group;
}

static void choose_gpus(packer *state, int n_gpus, int n_cores, mb_bitmap *chosen)
{
    while (n_gpus > 0) {
        g_autoptr(mb_bitmap) best = NULL;
        cost best_cost = {0};
        MB_EACH_BIT (gpu, state->free_gpus) {
            g_autoptr(mb_bitmap) group = gpus_beside(state, gpu, n_gpus);
            g_autoptr(mb_bitmap) near = cores_near(state->machine, state->free_cores, group);
            g_autoptr(mb_bitmap) busy = cores_near(state->machine, state->taken_cores, group);
            cost total = {{MAX(0, n_cores - hwloc_bitmap_weight(near)),
                           n_gpus - hwloc_bitmap_weight(group), hwloc_bitmap_weight(busy)}};
            if (!best || is_cheaper(&total, &best_cost)) {
                hwloc_bitmap_free(best);
                best = g_steal_pointer(&group);
                best_cost = total;
            }
        }
        hwloc_bitmap_or(chosen, chosen, best);
        hwloc_bitmap_andnot(state->free_gpus, state->free_gpus, best);
        n_gpus -= hwloc_bitmap_weight(best);
    }
}

static mb_share take_share(packer *state, int n_cores, int n_gpus)
{
    mb_share share = {hwloc_bitmap_alloc(), hwloc_bitmap_alloc()};

    choose_gpus(state, n_gpus, n_cores, share.gpus);

    g_autoptr(mb_bitmap) near = cores_near(state->machine, state->free_cores, share.gpus);
    int n_near = MIN(n_cores, hwloc_bitmap_weight(near));
    if (n_near > 0)
        choose_cores(state, near, n_near, share.cores);
    hwloc_bitmap_andnot(state->free_cores, state->free_cores, share.cores);
    if (n_cores > n_near)
        choose_cores(state, state->free_cores, n_cores - n_near, share.cores);
    hwloc_bitmap_andnot(state->free_cores, state->free_cores, share.cores);
    hwloc_bitmap_or(state->taken_cores, state->taken_cores, share.cores);
    return share;
}

static void clear_share(void *share)
{
    hwloc_bitmap_free(((mb_share *)share)->cores);
    hwloc_bitmap_free(((mb_share *)share)->gpus);
}

GArray *mb_pack(const mb_machine *machine, const mb_bitmap *pool, unsigned n, unsigned n_cores,
                unsigned n_gpus)
{
    g_autoptr(mb_bitmap) free_cores = hwloc_bitmap_dup(pool);
    g_autoptr(mb_bitmap) taken_cores = hwloc_bitmap_alloc();
    g_autoptr(mb_bitmap) free_gpus = hwloc_bitmap_alloc();
    packer state = {machine, free_cores, taken_cores, free_gpus};
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(mb_share));

    g_array_set_clear_func(shares, clear_share);
    for (size_t i = 0; i < machine->n_gpus; i++)
        hwloc_bitmap_set(free_gpus, (unsigned)i);
    while (shares->len < n) {
        mb_share share = take_share(&state, (int)n_cores, (int)n_gpus);
        g_array_append_val(shares, share);
    }
    return shares;
}
