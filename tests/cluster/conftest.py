"""A Slurm of two nodes, which share this machine's cores and have make-believe GPUs.

A test that needs another kind of site marks itself, as in `@pytest.mark.site(binds=False)`.
"""

import contextlib
import functools
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest


class Site(NamedTuple):
    binds: bool = True  # which needs the cores and threads to be real
    cores: int = os.cpu_count()
    threads: int = 1
    counts_threads: bool = True  # else a CPU of Slurm's is a core
    gpus: int = 2
    default_nodes: str = "ALL"
    more: str = ""
    wired: bool = False  # four nodes under two switches, each node with a network of its own


CONFIG = """
ClusterName=twin
SlurmctldHost=head({head})
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmctldPidFile={home}/head.pid
SlurmdPidFile={home}/%n.pid
SlurmdSpoolDir={home}/%n
TmpFS={home}/%n
TaskProlog={home}/prolog
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/{binding}
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1,requeue_delay=1
SlurmdParameters=config_overrides
MaxArraySize=3
GresTypes=gpu
NodeName=DEFAULT CPUs={cpus} CoresPerSocket={cores} ThreadsPerCore={threads} RealMemory=8000
NodeName=DEFAULT Sockets=1 Gres=gpu:{gpus}
{nodes}
PartitionName=all Nodes={default_nodes} Default=YES
{more}
"""
SYSTEM = {"PATH": "/usr/sbin:/usr/bin"}

# Everything runs in namespaces of its own: the network is only loopback, and all its processes end
# with the first.
START = """
ip link set lo up
mount --bind hosts /etc/hosts
munged --force --key-file=$PWD/key --socket=$PWD/munge.socket --pid-file=$PWD/munge.pid \\
  --seed-file=$PWD/seed --log-file=$PWD/munge.log
as() { unshare --uts sh -c 'hostname $0 && exec "$@"' "$@" > $1.log 2>&1 & }
"""
ON_LOOPBACK = """
ip address add 127.0.1.1/8 dev lo && ip address add 127.0.1.2/8 dev lo
as head slurmctld -D
as left slurmd -D -N left
as right slurmd -D -N right
wait
"""
ON_WIRES = """
ip link add name bridge up type bridge && ip address add 10.9.0.254/24 dev bridge
as head slurmctld -D
for n in 1 2 3 4; do
  touch n$n.net && unshare --net=n$n.net true
  ip link add name port$n up master bridge type veth peer name eth0 netns $PWD/n$n.net
  nsenter --net=n$n.net sh -ec "ip link set lo up; ip link set eth0 up
    ip address add 10.9.0.$n/24 dev eth0"
  as n$n nsenter --net=n$n.net slurmd -D -N n$n
done
wait
"""
SWITCHES = """
SwitchName=near Nodes=n[1-2]
SwitchName=far Nodes=n[3-4]
SwitchName=spine Switches=near,far
"""


def addresses_of(site):
    if site.wired:
        return {f"n{n}": f"10.9.0.{n}" for n in range(1, 5)}
    return {"left": "127.0.1.1", "right": "127.0.1.2"}


def write_files(home, site):
    cpus = site.cores * (site.threads if site.counts_threads else 1)
    binding = "affinity" if site.binds else "none"
    addresses = addresses_of(site)
    head = "10.9.0.254" if site.wired else "127.0.0.1"
    nodes = "\n".join(
        f"NodeName={name} NodeAddr={address} Port=700{address[-1]}"
        for name, address in addresses.items()
    )
    if site.wired:
        nodes += "\nTopologyPlugin=topology/tree"
        (home / "topology.conf").write_text(SWITCHES)
    layout = {"home": home, "cpus": cpus, "binding": binding, "head": head, "nodes": nodes}
    config = CONFIG.format(**layout, **site._asdict())
    (home / "slurm.conf").write_text(config)
    files = ["null", "zero", "full", "random"][: site.gpus]
    (home / "gres.conf").write_text("".join(f"Name=gpu File=/dev/{name}\n" for name in files))
    # From this version on, slurmd would ask systemd for a cgroup of its own.
    if subprocess.check_output(["slurmd", "-V"], env=SYSTEM, text=True).split()[1] >= "24.05":
        (home / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
    names = f"127.0.0.1 localhost {os.uname().nodename}\n{head} head\n"
    names += "".join(f"{address} {name}\n" for name, address in addresses.items())
    (home / "hosts").write_text(names)
    wire = "eth0" if site.wired else "lo"
    (home / "prolog").write_text(f"#!/bin/sh\necho export OMPI_MCA_btl_tcp_if_include={wire}\n")
    (home / "prolog").chmod(0o755)
    (home / "key").write_bytes(os.urandom(64))
    (home / "key").chmod(0o600)
    for name in ("state", "bin", *addresses):
        (home / name).mkdir()


@contextlib.contextmanager
def running(site):
    assert os.geteuid() == 0, "the cluster suite needs root"
    home = Path(tempfile.mkdtemp(prefix="slurm"))
    home.chmod(0o755)  # for the jobs of other users
    write_files(home, site)
    config = {"SLURM_CONF": str(home / "slurm.conf")}
    start = START + (ON_WIRES if site.wired else ON_LOOPBACK)
    isolated = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", start]
    cluster = subprocess.Popen(isolated, cwd=home, env={**SYSTEM, **config})
    network = f"/proc/{cluster.pid}/ns/net"
    for tool in ("salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"):
        wrapper = home / "bin" / tool
        wrapper.write_text(
            f'#!/bin/sh\n[ "$SLURMD_NODENAME" ] || [ ! -O "$0" ] && exec /usr/bin/{tool} "$@"\n'
            f'exec nsenter --net={network} /usr/bin/{tool} "$@"\n'
        )
        wrapper.chmod(0o755)
    # Only root can enter the network, so another user's command must start in it.
    environment = {**config, "PATH": f"{home}/bin:{os.environ['PATH']}", "CLUSTER_NETWORK": network}
    try:
        for _ in range(300):
            time.sleep(0.2)
            assert cluster.poll() is None, f"Slurm did not start; see {home}"
            ask = ["sinfo", "-aho", "%D %t"]
            nodes = subprocess.run(ask, env=environment, capture_output=True)
            if nodes.stdout.strip() == b"%d idle" % len(addresses_of(site)):
                break
        yield environment
    finally:
        cluster.kill()
        cluster.wait()
    shutil.rmtree(home, ignore_errors=True)


def call(words, folder):
    """`sbatch --wait` looks ever more seldom whether its job has ended, so this looks for it."""
    waits = words[0] == "sbatch" and "--wait" in words
    command = [str(word) for word in words if not (waits and word == "--wait")]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    while waits and done.returncode == 0:
        time.sleep(0.2)
        job = subprocess.check_output(
            ["scontrol", "show", "job", done.stdout.split()[-1]], text=True
        )
        if not re.search("JobState=(PENDING|CONFIGURING|RUNNING|COMPLETING)", job):
            code, signal = map(int, re.search(r" ExitCode=(\d+):(\d+)", job).groups())
            done.returncode = code or -signal
            break
    return done


@pytest.fixture(scope="session")
def environment_of():
    """Starts each kind of site when it is first asked for."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda site: stack.enter_context(running(site)))


@pytest.fixture
def jobs(user):
    """The checkout's scripts find its own build folder; any other build has copies."""
    own = user.build == user.root / "build"
    return user.root / "jobs" if own else user.build / "share/cnnbench/jobs"


def ends_of_logs(folder):
    """A job may still be running, and os.walk passes over a folder that it has just removed."""
    paths = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    logs = [path for path in paths if path.match("*-*.out") or path.match("cells/*/*.log")]
    return "".join(f"\n{path}:\n{path.read_text(errors='replace')[-3000:]}" for path in logs)


@pytest.fixture
def slurm(request, environment_of, user, monkeypatch):
    """Runs one of Slurm's commands in the user's folder, and gives its output."""
    mark = request.node.get_closest_marker("site")
    for name, value in environment_of(Site(**mark.kwargs if mark else {})).items():
        monkeypatch.setenv(name, value)

    def run(*words, status=0):
        done = call(words, user.folder)
        assert done.returncode == status, done.stderr + ends_of_logs(user.folder)
        return done.stdout.strip()

    return run


@pytest.fixture
def eb(user):
    """A line of bash that starts EasyBuild, which installs below `eb` in the user's folder."""
    folder = Path(os.environ["CNNBENCH_ENVS"]) / "eb/bin"
    options = f"--prefix={user.folder}/eb --allow-use-as-root-and-accept-consequences"
    lmod = "source /usr/share/lmod/lmod/init/bash"
    return f"{lmod}; PATH={folder}:$PATH EB_PYTHON={folder}/python eb {options}"


@pytest.fixture(params=["Lmod", "Environment Modules"])
def module_tool(request, user, monkeypatch):
    """Leaves only the variables that any shell hands on. The site's tree is `site`."""
    for name in [name for name in os.environ if re.search("LMOD|BASH_FUNC|BASH_ENV", name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MODULEPATH", str(user.folder / "site"))
    monkeypatch.setenv("HOME", str(user.folder))
    monkeypatch.setenv("MODULESHOME", "/usr/share/lmod/lmod")
    if request.param != "Lmod":
        program = min(Path(os.environ["CNNBENCH_ENVS"]).glob("modules/**/modulecmd.tcl"))
        user.write("tool/init/bash", f'eval "$(tclsh {program} bash autoinit)"')
        monkeypatch.setenv("MODULESHOME", str(user.folder / "tool"))
    return request.param
