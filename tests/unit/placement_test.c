/* The slot rules, held on seeded random machines that hwloc builds. */
#include "unit.h"

#include "host/placement.h"
#include "host/topology.h"

#define N_CASES 1500

typedef struct {
    mb_machine *machine;
    mb_request request;
    mb_placement_policy policy;
} scenario;

static int pick(GRand *random, int least, int most)
{
    return g_rand_int_range(random, least, most + 1);
}

static mb_value *synthetic(const char *shape)
{
    g_setenv("HWLOC_SYNTHETIC", shape, TRUE);

    g_autoptr(mb_topology) topology = mb_topology_load(false, NULL);
    assert_false(hwloc_topology_is_thissystem(topology));
    return mb_topology_describe(topology, NULL);
}

/* Each GPU hangs on the NUMA node of some core. */
static void add_gpus(mb_machine *machine, GRand *random)
{
    machine->n_gpus = (size_t)pick(random, 0, 6);
    machine->gpus = g_renew(mb_gpu, machine->gpus, machine->n_gpus + 1);
    for (size_t i = 0; i < machine->n_gpus; i++) {
        int home = machine->cores[pick(random, 0, (int)machine->n_cores - 1)].numa_group;
        mb_gpu *gpu = &machine->gpus[i];
        *gpu = (mb_gpu){g_strdup_printf("GPU-%zu", i), hwloc_bitmap_alloc()};
        for (size_t core = 0; core < machine->n_cores; core++) {
            if (machine->cores[core].numa_group == home)
                hwloc_bitmap_or(gpu->near, gpu->near, machine->cores[core].cpus);
        }
    }
}

static scenario random_scenario(GRand *random)
{
    g_autofree char *shape = g_strdup_printf(
        "package:%d numa:%d l3:%d core:%d pu:%d", pick(random, 1, 3), pick(random, 1, 2),
        pick(random, 1, 3), pick(random, 1, 5), pick(random, 1, 2));
    g_autoptr(mb_value) description = synthetic(shape);
    g_autoptr(mb_bitmap) granted = hwloc_bitmap_alloc_full();
    bool is_partial = pick(random, 0, 2) == 0, is_hybrid = pick(random, 0, 3) == 0;

    for (unsigned cpu = 1; is_partial && cpu < 200; cpu++) {
        if (pick(random, 0, 3) == 0)
            hwloc_bitmap_clr(granted, cpu);
    }

    scenario made = {.machine = mb_machine_new(description, granted),
                     .request = {.cores = (unsigned)pick(random, 0, 7),
                                 .gpus = pick(random, 0, 1) ? MB_ALL_GPUS : pick(random, 1, 2),
                                 .smt = (mb_smt)pick(random, 0, 2)},
                     .policy = {.jobs = (unsigned)pick(random, 2, 6), .up_to = true, .bind = true}};
    for (size_t i = 0; is_hybrid && i < made.machine->n_cores; i++)
        made.machine->cores[i].kind = pick(random, 0, 1);
    add_gpus(made.machine, random);
    return made;
}

static unsigned cores_of_kind(const mb_machine *machine, int kind)
{
    unsigned n = 0;

    for (size_t i = 0; i < machine->n_cores; i++)
        n += machine->cores[i].kind == kind;
    return n;
}

static unsigned how_many_fit(const scenario *given, int kind)
{
    unsigned n =
        MIN(given->policy.jobs, cores_of_kind(given->machine, kind) / MAX(given->request.cores, 1));

    return given->request.gpus > 0
               ? MIN(n, (unsigned)given->machine->n_gpus / (unsigned)given->request.gpus)
               : n;
}

static void check_disjoint_and_equal(const scenario *given, const GPtrArray *slots, int kind)
{
    g_autoptr(mb_bitmap) used_cores = hwloc_bitmap_alloc();
    g_autoptr(mb_bitmap) used_gpus = hwloc_bitmap_alloc();
    const mb_slot *first = slots->pdata[0];
    g_autoptr(mb_bitmap) first_cpus = mb_bitmap_parse(first->cpus);
    int n_cores =
        given->request.cores ? (int)given->request.cores : hwloc_bitmap_weight(first->cores);
    bool one_thread = given->request.smt == MB_SMT_OFF ||
                      (given->request.cores && given->request.smt != MB_SMT_ON);

    for (guint i = 0; i < slots->len; i++) {
        const mb_slot *slot = slots->pdata[i];
        g_autoptr(mb_bitmap) cpus = mb_bitmap_parse(slot->cpus);
        g_autoptr(mb_bitmap) numa = mb_bitmap_parse(slot->numa);
        g_autoptr(mb_bitmap) own_cpus = hwloc_bitmap_alloc();
        g_autoptr(mb_bitmap) own_numa = hwloc_bitmap_alloc();
        MB_EACH_BIT (core, slot->cores) {
            assert_int_equal(given->machine->cores[core].kind, kind);
            assert_true(hwloc_bitmap_intersects(given->machine->cores[core].cpus, cpus));
            hwloc_bitmap_or(own_cpus, own_cpus, given->machine->cores[core].cpus);
            hwloc_bitmap_or(own_numa, own_numa, given->machine->cores[core].numa);
        }
        assert_true(hwloc_bitmap_isincluded(cpus, own_cpus));
        assert_true(hwloc_bitmap_isequal(numa, own_numa));
        assert_int_equal(hwloc_bitmap_weight(slot->cores), n_cores);
        assert_int_equal(hwloc_bitmap_weight(cpus),
                         one_thread ? n_cores : hwloc_bitmap_weight(first_cpus));
        assert_int_equal(slot->gpu_tokens->len, MAX(given->request.gpus, 0));
        assert_false(hwloc_bitmap_intersects(used_cores, slot->cores));
        assert_false(hwloc_bitmap_intersects(used_gpus, slot->gpus));
        hwloc_bitmap_or(used_cores, used_cores, slot->cores);
        hwloc_bitmap_or(used_gpus, used_gpus, slot->gpus);
    }
}

/* As many slots lie within one domain as the domains could hold. */
static void check_compact(const scenario *given, const GPtrArray *slots, int kind, size_t field)
{
    const mb_core *cores = given->machine->cores;
    unsigned sizes[64] = {0}, room = 0, n_within = 0;

    for (size_t i = 0; i < given->machine->n_cores; i++)
        sizes[G_STRUCT_MEMBER(int, &cores[i], field)] += cores[i].kind == kind;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        room += sizes[i] / given->request.cores;
    for (guint i = 0; i < slots->len; i++) {
        const mb_slot *slot = slots->pdata[i];
        n_within += G_STRUCT_MEMBER(int, &cores[hwloc_bitmap_first(slot->cores)], field) ==
                    G_STRUCT_MEMBER(int, &cores[hwloc_bitmap_last(slot->cores)], field);
    }
    assert_int_equal(n_within, MIN(room, slots->len));
}

/* With one GPU each, as many slots are next to theirs as the NUMA nodes could hold. */
static void check_near_gpus(const scenario *given, const GPtrArray *slots, int kind)
{
    const mb_machine *machine = given->machine;
    unsigned n_cores[64] = {0}, n_gpus[64] = {0}, room = 0, n_near = 0;

    for (size_t i = 0; i < machine->n_cores; i++)
        n_cores[machine->cores[i].numa_group] += machine->cores[i].kind == kind;
    for (size_t gpu = 0, core; gpu < machine->n_gpus; gpu++) {
        for (core = 0;
             !hwloc_bitmap_intersects(machine->cores[core].cpus, machine->gpus[gpu].near);)
            core++;
        n_gpus[machine->cores[core].numa_group]++;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(n_cores); i++)
        room += MIN(n_gpus[i], n_cores[i] / given->request.cores);
    for (guint i = 0; i < slots->len; i++) {
        const mb_slot *slot = slots->pdata[i];
        g_autoptr(mb_bitmap) cpus = mb_bitmap_parse(slot->cpus);
        n_near += hwloc_bitmap_isincluded(cpus, machine->gpus[hwloc_bitmap_first(slot->gpus)].near);
    }
    assert_int_equal(n_near, MIN(room, slots->len));
}

static bool check_scenario(scenario *given)
{
    unsigned n_fast = how_many_fit(given, 1), n_slow = how_many_fit(given, 0);
    int kind = n_fast >= n_slow ? 1 : 0;
    g_autoptr(GPtrArray) slots =
        mb_place_slots(given->machine, &given->request, &given->policy, NULL);

    assert_int_equal(slots ? slots->len : 0, MAX(n_fast, n_slow));
    if (!slots)
        return false;
    given->policy.up_to = false;

    g_autoptr(GPtrArray) all =
        mb_place_slots(given->machine, &given->request, &given->policy, NULL);
    assert_int_equal(all != NULL, slots->len == given->policy.jobs);
    check_disjoint_and_equal(given, slots, kind);
    if (!given->request.cores || given->request.smt == MB_SMT_ON)
        return true;
    if (given->request.gpus == 1)
        check_near_gpus(given, slots, kind);
    if (given->request.gpus == MB_ALL_GPUS) {
        check_compact(given, slots, kind, offsetof(mb_core, l3));
        check_compact(given, slots, kind, offsetof(mb_core, numa_group));
        check_compact(given, slots, kind, offsetof(mb_core, package));
    }
    return true;
}

static void slots_keep_the_rules_on_random_machines(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20260515);
    int n_placed = 0;

    for (int i = 0; i < N_CASES; i++) {
        scenario given = random_scenario(random);
        n_placed += check_scenario(&given);
        mb_machine_free(given.machine);
    }
    assert_in_range(n_placed, N_CASES / 2, N_CASES - 1);
}

static void slots_spread_evenly_over_numa_nodes(void **state)
{
    g_autoptr(mb_value) description = synthetic("package:2 numa:2 l3:2 core:4 pu:2");
    g_autoptr(mb_machine) machine = mb_machine_new(description, NULL);

    for (unsigned cores = 0; cores <= 4; cores++) {
        for (unsigned jobs = 4; jobs <= 8; jobs++) {
            g_autoptr(GPtrArray) slots =
                mb_place_slots(machine, &(mb_request){cores, MB_ALL_GPUS, MB_SMT_UNSAID},
                               &(mb_placement_policy){.jobs = jobs, .bind = true}, NULL);
            unsigned per_node[4] = {0};
            for (guint i = 0; i < slots->len; i++) {
                const char *numa = ((mb_slot *)slots->pdata[i])->numa;
                assert_int_equal(numa[1], '\0');
                per_node[numa[0] - '0']++;
            }
            for (size_t i = 0; i < G_N_ELEMENTS(per_node); i++)
                assert_in_range(per_node[i], jobs / 4, (jobs + 3) / 4);
        }
    }
}

static void cpu_lists_read_as_taskset_reads_them(void **state)
{
    static const char *const cases[][2] = {
        {"0-3,8", "0-3,8"}, {"0-7:2", "0,2,4,6"}, {"010", "10"}, {"1 2, 3", "1-3"},
        {"3-1", NULL},      {"0-", NULL},         {"a", NULL},   {"0-99999999", NULL},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(mb_bitmap) bitmap = mb_bitmap_parse(cases[i][0]);
        g_autofree char *list = bitmap ? mb_bitmap_list(bitmap) : NULL;
        assert_int_equal(g_strcmp0(list, cases[i][1]), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_keep_the_rules_on_random_machines),
        cmocka_unit_test(slots_spread_evenly_over_numa_nodes),
        cmocka_unit_test(cpu_lists_read_as_taskset_reads_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
