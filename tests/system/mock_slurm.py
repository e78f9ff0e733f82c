"""Stands in for the command of Slurm's, or the ssh, that its first argument names.

It reads the jobs from cluster.json, and notes each call in calls.log. The formats are those of
Slurm's sources for 22.05 and 26.05. srun and ssh run their command on this machine.
"""

import json
import os
import re
import subprocess
import sys
import time

tool, *words = sys.argv[1:]
with open("cluster.json") as file:
    cluster = json.load(file)


def option(name):
    return next((word.split("=", 1)[1] for word in words if word.startswith(f"--{name}=")), None)


def note(event):
    with open("calls.log", "a") as log:
        log.write(f"{tool} {event}\n")


def show(fields):
    print(re.sub(r"%(\w)", lambda match: str(fields[match[1]]), option("format")))


def squeue():
    jobs = [job for job in cluster["jobs"] if option("jobs") in (None, str(job["id"]))]
    if option("jobs") and not jobs:
        sys.exit("slurm_load_jobs error: Invalid job id specified")
    for job in jobs:
        state = job.get("later", "RUNNING") if os.path.exists("visited") else "RUNNING"
        owner = {"u": "alice", "U": job.get("uid", os.getuid()), "G": os.getgid()}
        times = {"S": "2025-01-01T00:00:00", "M": job.get("elapsed", "1-00:00:00")}
        names = {"A": job["id"], "i": job["id"], "N": job["nodes"], "j": job.get("name", "train")}
        show({**owner, **times, **names, "T": state, "r": "None"})


def scontrol():
    for job in cluster["jobs"]:
        print(f"JobId={job['id']} JobName={job.get('name', 'train')}")
        cpus, gres = job.get("cpus", "0-1"), job.get("gres", "")
        print(f"     Nodes={job['nodes']} CPU_IDs={cpus} Mem=0 GRES={gres}\n")


def sinfo():
    for name, node in cluster["nodes"].items():
        shape = {"c": 128, "X": 2, "Y": 32, "Z": 2, "G": "gpu:a100:4(S:0-1)"}
        show({"N": name, "n": name, "T": "mixed", **shape, **node})


def srun():
    """One node does the work, and the others repeat its answer, line by line in turn."""
    nodes = option("nodelist").split(",")
    for node in set(nodes) & set(cluster.get("dead", [])):
        sys.exit(f"srun: error: Task launch for StepId=1.0 failed on node {node}: Socket timed out")
    if cluster.get("refuses_gpus") and option("gres") != "none":
        sys.exit("srun: error: Invalid generic resource (gres) specification")
    if set(nodes) & set(cluster.get("hung", [])):
        time.sleep(600)
    variables = {**os.environ, "SLURMD_NODENAME": nodes[0]}
    answer = subprocess.check_output(words[words.index("/bin/sh") :], env=variables, text=True)
    for line in answer.splitlines():
        assert len(line) < 1024
        for node in nodes:
            print(line.replace(nodes[0], node, 1))


def ssh():
    subprocess.run(["sh", "-c", words[-1]], check=True)


def sacct():
    if "accounting" not in cluster:
        sys.exit("Slurm accounting storage is disabled")
    assert "--parsable" in words
    for row in cluster["accounting"]:
        print(
            "".join(row.get(key, "") + option("delimiter") for key in option("format").split(","))
        )


note("begins")
if tool in ("srun", "ssh"):
    open("visited", "w").close()
try:
    globals()[tool]()
finally:
    note("ends")
