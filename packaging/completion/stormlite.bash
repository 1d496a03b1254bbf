# shellcheck shell=bash
_stormlite() {
  local line=${COMP_LINE:0:COMP_POINT} words candidate
  # COMP_WORDS is also cut at ":" and "=", which belong to words like counts:0.
  read -ra words <<<"${line//[\"\']/}"
  [[ $line == *[[:space:]] ]] && words+=("")
  local kept=${words[-1]%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    COMPREPLY+=("$(printf %q "${candidate#"$kept"}")")
  done < <("${1/#\~/$HOME}" completion bash -- "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _stormlite stormlite
