# Runs on the machine that you type on. This is also what madbench does without a profile.
#   madbench run TEST --site laptop
backend: local

# One repetition at a time, so that none disturbs another.
jobs: 1

# On a processor with two kinds of core, keep to one kind. `--dry-run -j 2` shows them.
# cpu_affinity: 0-11
