#!/bin/bash
# Bash completion for madbench. Commands, options and choices come from the program's --help.

# Prints the words that may stand at the cursor. Where it prints none, bash offers files.
_madbench_candidates() {
    local program=${1/#\~/$HOME} word=$2 option=$3 command=${COMP_WORDS[1]}

    if ((COMP_CWORD == 1)); then
        echo --help --version
        "$program" --help | awk '/^  / { print $1 }'
    elif [[ $word == -* ]]; then
        "$program" "$command" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p'
    elif [[ $option =~ ^-[a-z-]+$ ]]; then
        "$program" "$command" --help |
            sed -nE "s/^  ($option, --[a-z-]+|(-., )?$option)=\[?([a-z][a-z_|]*).*/\3/p" | tr '|' ' '
    fi
}

_madbench() {
    local word=$2 option=$3

    # Bash makes three words of --option=value.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=
    mapfile -t COMPREPLY < <(
        compgen -W "$(_madbench_candidates "$1" "$word" "$option" 2>/dev/null)" -- "$word")
}

complete -o default -F _madbench madbench
