/* What one task asks of a node, and what a whole try asks of an allocation. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { MB_SMT_UNSAID, MB_SMT_OFF, MB_SMT_ON } mb_smt;

#define MB_ALL_GPUS (-1)

typedef struct {
    unsigned cores; /* physical; 0 for an equal share of the node */
    int gpus;       /* MB_ALL_GPUS to see every granted GPU, unassigned */
    mb_smt smt;
} mb_request;

typedef struct {
    mb_request request;
    uint64_t memory_bytes; /* 0 for no limit */
    uint64_t timeout_ns;   /* likewise */
    unsigned warmup;
} mb_demand;
