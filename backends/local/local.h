/* Runs workers on this machine, one long-lived worker per slot. */
#pragma once

#include "madbench/backend.h"

mb_backend *mb_local_backend_new(void);
