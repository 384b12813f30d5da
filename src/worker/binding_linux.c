#include "worker/binding.h"

#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define WORD_BITS (sizeof(unsigned long) * CHAR_BIT)
#define MAX_CPUS 8192
#define MAX_NUMA_NODES 1024

typedef struct {
    unsigned long words[MAX_CPUS / WORD_BITS];
} bit_mask;

/* Affinity belongs to the process, so its record does too. */
static struct {
    bool saved;
    bit_mask inherited, cpus, numa;
} process;

static bool has_bit(const bit_mask *mask, unsigned long bit)
{
    return bit < MAX_CPUS && (mask->words[bit / WORD_BITS] >> bit % WORD_BITS & 1);
}

static bit_mask parse_list(const char *list)
{
    bit_mask mask = {0};

    while (list && *list) {
        char *end;
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long bit = first; bit <= last && bit < MAX_CPUS; bit++)
            mask.words[bit / WORD_BITS] |= 1UL << bit % WORD_BITS;
        list = *end == ',' ? end + 1 : NULL;
    }
    return mask;
}

static int bind_cpus(const char *cpus)
{
    bit_mask wanted = cpus ? parse_list(cpus) : process.inherited, got = {0};

    if (memcmp(&wanted, &process.cpus, sizeof wanted) == 0)
        return 0;
    if (sched_setaffinity(0, sizeof wanted, (cpu_set_t *)&wanted) != 0 ||
        sched_getaffinity(0, sizeof got, (cpu_set_t *)&got) != 0)
        return errno;
    process.cpus = got;
    /* The kernel silently drops CPUs that a cpuset has taken away since planning. */
    return cpus && memcmp(&wanted, &got, sizeof got) != 0 ? EINVAL : 0;
}

static int bind_memory(const char *numa)
{
    bit_mask wanted = parse_list(numa);

    if (memcmp(&wanted, &process.numa, sizeof wanted) == 0)
        return 0;
    process.numa = wanted;
    if (syscall(SYS_set_mempolicy, numa ? MPOL_BIND : MPOL_DEFAULT, numa ? wanted.words : NULL,
                numa ? MAX_NUMA_NODES : 0) == 0)
        return 0;
    /* Containers forbid the call and small kernels lack it; first touch then keeps pages local. */
    return errno == EPERM || errno == ENOSYS ? 0 : errno;
}

int mb_binding_apply(const char *cpus, const char *numa)
{
    if (!process.saved) {
        if (sched_getaffinity(0, sizeof process.cpus, (cpu_set_t *)&process.cpus) != 0)
            return errno;
        process.inherited = process.cpus;
        process.saved = true;
    }

    int failure = bind_cpus(cpus);
    return failure ? failure : bind_memory(numa);
}

bool mb_binding_idle_time(uint64_t *idle_ns, unsigned *n_cpus)
{
    enum { IDLE_COLUMN = 3, IOWAIT_COLUMN = 4 };
    FILE *stat = fopen("/proc/stat", "re");
    char line[512];
    uint64_t ticks = 0;

    if (!stat)
        return false;
    *n_cpus = 0;
    while (fgets(line, sizeof line, stat) && strncmp(line, "cpu", 3) == 0) {
        char *cursor;
        if (line[3] == ' ' || !has_bit(&process.cpus, strtoul(line + 3, &cursor, 10)))
            continue;
        for (int column = 0; column <= IOWAIT_COLUMN; column++) {
            uint64_t value = strtoull(cursor, &cursor, 10);
            ticks += column >= IDLE_COLUMN ? value : 0;
        }
        ++*n_cpus;
    }
    fclose(stat);
    *idle_ns = ticks * (MB_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    /* Some sandboxes show a file of zeros. */
    return *n_cpus > 0 && ticks > 0;
}
