/* Asks nvidia-smi, rocm-smi or amd-smi which GPUs there are. A tool that fails lists none. */
#pragma once

#include "util/value.h"

#define MB_PROBE_TIMEOUT_NS UINT64_C(5000000000)

typedef struct mb_gpu_probe mb_gpu_probe;

/* Starts the tools, and adds their mb_commands to `commands`, which the caller waits for and
 * frees. Addresses are needed only to assign GPUs. */
mb_gpu_probe *mb_gpu_probe_start(bool with_addresses, GPtrArray *commands);

/* The `gpus` list of the hardware record. */
mb_value *mb_gpu_probe_record(const mb_gpu_probe *probe);

/* Each GPU's vendor and index and, where known, its uuid, pci address and list of mig ids. */
mb_value *mb_gpu_probe_addresses(const mb_gpu_probe *probe);
