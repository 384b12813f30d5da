/* Whether two hardware records describe the same machine, and metadata.yml, which groups a run's
 * tries by that rule. */
#pragma once

#include "store/try.h"

/* NULL if they match; otherwise "cpu_model: A, now B; ...". Equal nodes of a cluster are
 * `interchangeable`, so their names do not count. */
char *mb_hardware_difference(const mb_value *before, const mb_value *now, bool interchangeable);

/* Equal for two machines exactly when they are interchangeable. */
char *mb_hardware_class(const mb_value *hardware);

bool mb_try_ran_on_slurm(const mb_try *try);

bool mb_metadata_write(const mb_run_folder *folder, const char *test_name, GError **error);
bool mb_metadata_write_with(const mb_run_folder *folder, const char *test_name,
                            const mb_value *first_keys, GError **error);
