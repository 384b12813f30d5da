/* A process's descendants: keeping them ours, finding them, and sizing them.
 * Linux can do all of it; the POSIX twin finds nothing, which leaves process groups. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* From now on, orphaned descendants become children of this process instead of init's. */
void mb_family_adopt_orphans(void);

/* Takes a name that `pkill -9 madbench` does not match, so as to outlive it and clean up. */
void mb_family_take_name(const char *name);

/* Between vfork and exec: have the kernel kill this process when its parent dies. */
void mb_family_die_with_parent(void);

typedef void mb_family_visitor(pid_t pid, void *context);

void mb_family_each_child(pid_t parent, mb_family_visitor *visit, void *context);

/* Visits parents before their children. */
void mb_family_each_descendant(pid_t ancestor, mb_family_visitor *visit, void *context);

/* Whether this process's descendants together hold more than `limit_bytes` of real memory,
 * swap included and shared pages counted once. */
bool mb_family_exceeds(uint64_t limit_bytes);

/* False where the calls above can neither adopt nor find anything. */
extern const bool mb_family_is_visible;

/* The unit of getrusage's ru_maxrss, per kilobyte. */
extern const long mb_family_maxrss_per_kb;
