# shellcheck shell=bash
# What the cluster suite needs. It starts a Slurm of its own, and so must run as root.

install_packages slurmctld slurmd slurm-client munge iproute2 libpmix-dev libopenmpi-dev openmpi-bin \
  lmod tcl python3-venv make patch patchelf git
make_environment eb with_pip 'easybuild~=5.4' pycodestyle
make_environment reframe with_pip reframe-hpc==4.10.4 junitparser==5.0.3

# Debian 12 has promtool in the server's package. It is only unpacked, so that no service starts.
unpack_promtool() {
  mkdir "$1" && cd "$1" || return
  apt-get download -qq promtool 2> /dev/null || apt-get download -qq -o APT::Sandbox::User=root prometheus || return
  dpkg-deb --fsys-tarfile ./*.deb | tar -x --strip-components=2 ./usr/bin/promtool && rm ./*.deb
}
if ! command -v promtool > /dev/null; then
  apt-cache show prometheus &> /dev/null || apt-get update -qq
  make_environment promtool unpack_promtool
fi

# Its package conflicts with Lmod's, so it too is only unpacked.
unpack_modules() {
  mkdir "$1" && cd "$1" || return
  apt-get download -qq -o APT::Sandbox::User=root environment-modules || return
  dpkg-deb --extract ./*.deb . && rm ./*.deb
}
apt-cache show environment-modules &> /dev/null || apt-get update -qq
make_environment modules unpack_modules
