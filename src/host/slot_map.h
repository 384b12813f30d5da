/* Draws slots on a machine. */
#pragma once

#include "host/placement.h"

/* A list of lines, one per group of like cores, each core shown as its slot's number or a dot. */
mb_value *mb_slot_map(const mb_machine *machine, const GPtrArray *slots);

/* "fastest" or "slower". */
const char *mb_kind_label(const mb_machine *machine, int kind);
