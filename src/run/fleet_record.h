/* A fleet in words and data: for try.yml, for the start of a run, and for a dry run. */
#pragma once

#include "run/fleet.h"
#include "run/narrator.h"

/* Sets hardware, software, cpu_settings, nodes, memory_limit_method and the backend's own key. */
void mb_fleet_record(const mb_fleet *fleet, const mb_settings *settings, mb_value *record);

void mb_fleet_introduce(const mb_fleet *fleet, mb_narrator *narrator);

/* For each request: what it asks, its `slots` on the first node, and a `map` of them. */
mb_value *mb_fleet_layouts(const mb_fleet *fleet, bool with_maps);
