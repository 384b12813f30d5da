#!/bin/bash
# $1: a folder that compile.sh made. $2: how often to evaluate the matrix element.
set -euo pipefail
export LC_ALL=C

cd "$1"/SubProcesses/P1_*
log=$MADBENCH_WORKDIR/check.log
started_ns=$(date +%s%N)
./check <<<"$2" >"$log"
elapsed_ns=$(($(date +%s%N) - started_ns))
read -r _ _ _ matrix_element _ < <(grep 'Matrix element' "$log")

printf '{"matrix_element": %s, "calls_per_s": %d}\n' "$matrix_element" \
    $(($2 * 1000000000 / elapsed_ns)) >"$MADBENCH_OUTPUT_FILE"
