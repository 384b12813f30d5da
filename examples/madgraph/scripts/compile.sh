#!/bin/bash
# $1: a standalone process folder. $2: gfortran's optimisation flag.
set -euo pipefail

# MadGraph builds in place, and the generated folder serves every flag.
cp -a "$1" build
cd build/SubProcesses/P1_*

# Have the checking program read from stdin how often to evaluate its phase-space point.
sed -i -e '/^ *CALL SMATRIX(/i\      READ (*,*) J\n      DO I = 1, J' \
    -e '/^ *CALL SMATRIX(/a\      END DO' ../check_sa.f
make GLOBAL_FLAG="$2" check
