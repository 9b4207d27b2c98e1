# Bash completion for phin. Source this file, or copy it to ~/.local/share/bash-completion/completions/phin.

_phin() {
    mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null)
}

complete -o default -F _phin phin
