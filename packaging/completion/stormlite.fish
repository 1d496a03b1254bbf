function __stormlite_candidates
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l last (commandline --current-token --cut-at-cursor)
    $words[1] completion fish -- $words[2..] "$last" 2>/dev/null | string match --entire --regex .
    or __fish_complete_path "$last"
end
complete --command stormlite --no-files --arguments '(__stormlite_candidates)'
