#!/bin/bash
# $1: a folder of $MADBENCH_PROCESSES. $2: gfortran's optimisation level.
set -euo pipefail
export LC_ALL=C

# MadGraph builds inside the process folder, so each repetition needs a fresh copy.
cp -a "$MADBENCH_PROCESSES/$1" process
subprocesses=(process/SubProcesses/P1_*)

TIMEFORMAT=%R
build_s=$({ time make -C "${subprocesses[0]}" GLOBAL_FLAG="-$2" check >make.log 2>&1; } 2>&1)
(cd "${subprocesses[0]}" && ./check) >evaluate.log
read -r _ _ _ matrix_element _ < <(grep 'Matrix element' evaluate.log)

printf '{"build_s": %s, "matrix_element": %s}\n' "$build_s" "$matrix_element" \
    >"$MADBENCH_OUTPUT_FILE"
