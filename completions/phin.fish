# Fish completion for phin. Copy this file to ~/.config/fish/completions.

function __phin_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    $words[1] --complete $words[2..] "$partial" 2>/dev/null
end

complete -c phin -a '(__phin_complete)'
