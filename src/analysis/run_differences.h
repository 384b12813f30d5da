/* What besides the code under test may explain a difference between two runs. */
#pragma once

#include "analysis/stored_run.h"

/* Adds a line to the list `notes` for each way in which hardware or toolchain differ. */
void mb_note_differences(const mb_stored_run *target, const mb_stored_run *baseline,
                         mb_value *notes);
