#!/bin/sh
# $1: gzip's level. $2: how many lines to compress.
set -eu
seq "$2" >numbers.txt
gzip "-$1" <numbers.txt >numbers.gz
LC_ALL=C awk -v before="$(wc -c <numbers.txt)" -v after="$(wc -c <numbers.gz)" \
    'BEGIN { printf "{\"shrinkage\": %.3f}\n", before / after }' >"$MADBENCH_OUTPUT_FILE"
