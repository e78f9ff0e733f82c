# shellcheck shell=bash
# Shared by the scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${CNNBENCH_BUILD:-$root/build}

build_packages=(g++ cmake ninja-build libdnnl-dev libhwloc-dev libyaml-cpp-dev libfccp-dev
  libcli11-dev libfmt-dev nlohmann-json3-dev libhwy-dev libjpeg-dev libpng-dev)

# Installs those of the named Debian packages that are missing. Where it cannot, it says what to
# provide and goes on, since modules or conda may have done so.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get > /dev/null; then
    echo "This is not Debian or Ubuntu. Install or load the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2> /dev/null) == *' installed' ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! sudo -n true 2> /dev/null; then
      echo "Without root these are not installed: ${missing[*]}" >&2
      echo "Load modules that provide them, or run \`sudo -v\` and try again." >&2
      return
    fi
    as_root=(sudo)
  fi
  echo "Installing: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" > /dev/null
}

# Arguments go to CMake's configuration.
build_project() {
  if [[ ! -f $build/CMakeCache.txt ]] && command -v ninja > /dev/null; then set -- -G Ninja "$@"; fi
  cmake -S "$root" -B "$build" "$@" >&2
  cmake --build "$build" --parallel "$(nproc)" >&2
}

set_up_programs() {
  install_packages "${build_packages[@]}"
  if [[ -f $build/CMakeCache.txt ]]; then build_project; else build_project -DCNNBENCH_TESTS=OFF; fi
}
