#!/bin/sh
# Writes pigeonhole formulas to instances/, and prints their names.
# With a pigeon too many they are unsatisfiable, and soon take very long to prove so.
set -eu
mkdir -p instances
for size in 5-5 10-10 20-20 5-4 7-6 8-7 16-15; do
    awk -v pigeons="${size%-*}" -v holes="${size#*-}" 'BEGIN {
        print "p cnf", pigeons * holes, pigeons + holes * pigeons * (pigeons - 1) / 2
        for (p = 0; p < pigeons; p++) {
            for (h = 1; h <= holes; h++)
                printf "%d ", p * holes + h
            print 0
            for (other = 0; other < p; other++)
                for (h = 1; h <= holes; h++)
                    print -(p * holes + h), -(other * holes + h), 0
        }
    }' >"instances/pigeons-$size.cnf"
    echo "instances/pigeons-$size.cnf"
done
