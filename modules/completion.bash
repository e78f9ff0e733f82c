# shellcheck shell=bash
# Bash completion for cnnbench. The names come from the program, so they are never out of date.

# Reads a command's help, and prints a flag's values if the help lists them, either as in
# `--flag a|b|c` or in its meaning, as in `Values: a (default), b or c`.
_cnnbench_values() {
  local name=${1//[-_]/[-_]} word='[a-z][a-z0-9_]*'
  [[ $1 =~ ^--[a-z0-9_-]+$ ]] || return
  sed -Ez 's/\n {5,}/ /g' | sed -En "s/^  $name +//; T
    /^$word\|/ { s/ .*//; s/\|/ /g; p; d; }
    s/^[A-Z]+ +//; s/ \(default[^)]*\)//g; s/, where .*//; s/.*: //
    /^true or false$/d; /^$word((,| or) $word)+$/ { s/,| or//g; p; }"
}

_cnnbench() {
  local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} choices
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  {
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
      choices=$("$program" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
      [[ $word == -* ]] && choices='--help --version'
    elif [[ $word == -* ]]; then
      choices="--help $("$program" "$command" --help | grep -o -- '^  --[a-z0-9_-]*')"
    elif [[ $previous == --model || $command =~ ^(models|verify|tune)$ && $previous != -* ]]; then
      choices=$("$program" models | sed '1d; s/ .*//')
    elif [[ $previous =~ ^(run|submit|--matrix)$ && ! $(compgen -f -- "$word") ]]; then
      program=$(realpath "$(type -P "$program")")
      choices=$(basename -s .yaml "${program%/*}"/../share/cnnbench/configs/*.yaml)
    elif [[ $previous == --* ]]; then
      choices=$("$program" "$command" --help | _cnnbench_values "$previous")
    fi
  } 2> /dev/null
  mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}
complete -o default -F _cnnbench cnnbench
