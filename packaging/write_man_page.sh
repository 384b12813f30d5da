#!/bin/sh
# usage: write_man_page.sh PROGRAM TEMPLATE OUTPUT
# Fills the template's @VERSION@ and @COMMANDS@ with what the program says about itself.
set -eu
program=$1 template=$2 output=$3

help_as_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" | awk '
        /^Usage: / { print ".SS " substr($0, 8); next }
        /^Options:/ || /^$/ { next }
        /^Example:/ { in_example = 1; print ".PP\nExample:"; next }
        in_example { print ".IP\n.EX\n" substr($0, 3) "\n.EE"; next }
        /^  / { split(substr($0, 3), cell, /  +/); print ".TP\n.B " cell[1] "\n" cell[2]; next }
        { print }'
}

version=$("$program" --version)
{
    sed -e "s/@VERSION@/$version/" -e '/^@COMMANDS@$/,$d' "$template"
    for command in $("$program" --help | awk '/^  / { print $1 }'); do
        "$program" "$command" --help | help_as_roff
    done
    sed '1,/^@COMMANDS@$/d' "$template"
} >"$output"
