# Bash completion for phin. Source this file, or copy it to ~/.local/share/bash-completion/completions/phin.
# In zsh, run `autoload -U +X bashcompinit && bashcompinit` first.

_phin() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=
    local commands='cache check home trace why'
    local options='-cp -jar -m -p -D -ea -Xmx -Xss -verbose:class -javaagent: -version --add-modules --add-opens
        --add-exports --enable-preview --gc-stress --help --log= --no-cache --no-intrinsics --optimise= --perf-map'
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        words=$commands
    elif [[ $command == cache ]] && ((COMP_CWORD == 2)); then
        words='show clear fill why'
    elif [[ $word == -* && " $commands " == *" $command "* ]]; then
        # A command's help lists its options.
        words=$("${COMP_WORDS[0]}" "$command" --help 2> /dev/null | grep -oE '^ +--?[a-z][-a-z]*')
    elif [[ $word == -* ]]; then
        words=$options
    fi
    # shellcheck disable=SC2207 # None of the words has a space, and zsh has no mapfile.
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}

complete -o default -F _phin phin
