#include "worker/binding.h"

#include <errno.h>

int mb_binding_apply(const char *cpus, const char *numa)
{
    return cpus ? ENOTSUP : 0;
}

bool mb_binding_idle_time(uint64_t *idle_ns, unsigned *n_cpus)
{
    return false;
}
