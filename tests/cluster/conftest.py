"""A Slurm of two nodes, which share this machine's cores and have two make-believe GPUs each."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

CONFIG = """
ClusterName=twin
SlurmctldHost=head(127.0.0.1)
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
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1,requeue_delay=1
SlurmdParameters=config_overrides
MaxArraySize=3
GresTypes=gpu
NodeName=DEFAULT CPUs={cpus} CoresPerSocket={cpus} RealMemory=8000 Gres=gpu:2
NodeName=left NodeAddr=127.0.1.1 Port=7001
NodeName=right NodeAddr=127.0.1.2 Port=7002
PartitionName=all Nodes=ALL Default=YES
"""
# Everything runs in namespaces of its own: the network is only loopback, and all its processes end
# with the first.
START = """
ip link set lo up && ip address add 127.0.1.1/8 dev lo && ip address add 127.0.1.2/8 dev lo
mount --bind hosts /etc/hosts
munged --force --key-file=$PWD/key --socket=$PWD/munge.socket --pid-file=$PWD/munge.pid \\
  --seed-file=$PWD/seed --log-file=$PWD/munge.log
as() { unshare --uts sh -c 'hostname $0 && exec "$@"' "$@" > $1.log 2>&1 & }
as head slurmctld -D
as left slurmd -D -N left
as right slurmd -D -N right
wait
"""


def write_files(home):
    (home / "slurm.conf").write_text(CONFIG.format(home=home, cpus=os.cpu_count()))
    (home / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    names = f"127.0.0.1 localhost head {os.uname().nodename}\n127.0.1.1 left\n127.0.1.2 right\n"
    (home / "hosts").write_text(names)
    (home / "prolog").write_text("#!/bin/sh\necho export OMPI_MCA_btl_tcp_if_include=lo\n")
    (home / "prolog").chmod(0o755)
    (home / "key").write_bytes(os.urandom(64))
    (home / "key").chmod(0o600)
    for name in ("state", "left", "right", "bin"):
        (home / name).mkdir()


@pytest.fixture(scope="session")
def slurm_environment():
    assert os.geteuid() == 0, "the cluster suite needs root"
    home = Path(tempfile.mkdtemp(prefix="slurm"))
    write_files(home)
    config = {"SLURM_CONF": str(home / "slurm.conf")}
    isolated = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", START]
    cluster = subprocess.Popen(isolated, cwd=home, env={"PATH": "/usr/sbin:/usr/bin", **config})
    for tool in ("sbatch", "scancel", "scontrol", "sinfo", "squeue"):
        wrapper = home / "bin" / tool
        wrapper.write_text(
            f'#!/bin/sh\nexec nsenter --net=/proc/{cluster.pid}/ns/net /usr/bin/{tool} "$@"\n'
        )
        wrapper.chmod(0o755)
    environment = {**config, "PATH": f"{home}/bin:{os.environ['PATH']}"}
    try:
        for _ in range(120):
            time.sleep(0.5)
            assert cluster.poll() is None, f"Slurm did not start; see {home}"
            nodes = subprocess.run(["sinfo", "-ho", "%D %t"], env=environment, capture_output=True)
            if nodes.stdout.strip() == b"2 idle":
                break
        yield environment
    finally:
        cluster.kill()
        cluster.wait()
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def slurm(slurm_environment, user, monkeypatch):
    """Runs one of Slurm's commands in the user's folder, and gives its output."""
    for name, value in slurm_environment.items():
        monkeypatch.setenv(name, value)

    def run(*words, status=0):
        done = subprocess.run(
            list(map(str, words)), cwd=user.folder, capture_output=True, text=True
        )
        logs = "".join(path.read_text()[-3000:] for path in user.folder.rglob("*.out"))
        assert done.returncode == status, done.stderr + logs
        return done.stdout.strip()

    return run
