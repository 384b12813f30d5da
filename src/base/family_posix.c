#include "base/family.h"

const bool mb_family_is_visible = false;

#ifdef __APPLE__
const long mb_family_maxrss_per_kb = 1024;
#else
const long mb_family_maxrss_per_kb = 1;
#endif

void mb_family_adopt_orphans(void)
{
}

void mb_family_take_name(const char *name)
{
}

void mb_family_die_with_parent(void)
{
}

void mb_family_each_child(pid_t parent, mb_family_visitor *visit, void *context)
{
}

void mb_family_each_descendant(pid_t ancestor, mb_family_visitor *visit, void *context)
{
}

bool mb_family_exceeds(uint64_t limit_bytes)
{
    return false;
}
