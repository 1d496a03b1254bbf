#compdef stormlite
_stormlite() {
  local -a candidates
  candidates=(${(f)"$(${~words[1]} completion zsh -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  candidates=(${${${candidates//:/\\:}%$'\t'}/$'\t'/:})
  _describe stormlite candidates || _files
}

# Loaded from $fpath, this file is the body of the function. Otherwise it was sourced.
if [[ $funcstack[1] == _stormlite ]]; then _stormlite "$@"; else compdef _stormlite stormlite; fi
