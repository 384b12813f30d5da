/* Binds the worker, and with it the next process it starts, to a slot's CPUs and memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* NULL lists restore what the worker started with. Returns 0 or an errno value. */
int mb_binding_apply(const char *cpus, const char *numa);

/* How long the bound CPUs have been idle since boot, summed, and how many they are. */
bool mb_binding_idle_time(uint64_t *idle_ns, unsigned *n_cpus);
