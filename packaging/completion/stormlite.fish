function __stormlite_candidates
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l last (commandline --current-token --cut-at-cursor | string unescape)
    $words[1] completion fish -- $words[2..] "$last" 2>/dev/null | string match --entire --regex .
end
complete --command stormlite --condition '__stormlite_candidates >/dev/null' --no-files \
    --arguments '(__stormlite_candidates)'
