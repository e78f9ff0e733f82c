# shellcheck shell=bash
# Bash completion for cnnbench. The names come from the program, so they are never out of date.

_cnnbench() {
  local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help | grep -o -- '^ *--[a-z0-9_-]*')
  elif [[ $previous == --model || $command =~ ^(models|verify|tune)$ && $previous != -* ]]; then
    choices=$("$program" models | sed '1d; s/ .*//')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}
complete -o default -F _cnnbench cnnbench
