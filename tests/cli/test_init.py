"""tests/cluster/test_init_at_a_site.py has the tests that need Slurm or a module tool."""

import os
import re
import shlex

import pytest

pytestmark = pytest.mark.usefixtures("without_slurm")
PARTITIONS = """debug*|up|5:00|2|2|8|(null)
a100|up|2-00:00:00|10|2|32|gpu:a100:4(S:0-1)
a100|up|2-00:00:00|1|2|32|gpu:a100:8(S:0-1),shard:16
old|down|infinite|9|2|4|(null)
short: #1|up|20:00|300|2|48|(null)"""


@pytest.fixture(autouse=True)
def without_modules(user, monkeypatch):
    for name in [name for name in os.environ if re.search("MODULE|EASYBUILD", name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user.folder))


def test_what_it_writes_runs_as_it_stands(user):
    said = user("init", env={"CUDA_VISIBLE_DEVICES": ""}).stderr
    assert said.endswith("cnnbench run matrix.yaml\n")
    assert user.json("node")["cpu"] in (user.folder / "matrix.yaml").read_text()
    user("run", "matrix.yaml", "--out", "out")
    assert [(row["device"], row["status"]) for row in user.rows()] == [("cpu", "ok")] * 2


def test_it_replaces_a_file_only_when_asked_to(user):
    mine = user.write("matrix.yaml", "mine")
    assert "--force" in user("init", status=2).stderr
    assert "models:" in user("init", "-").stdout
    (user.folder / "link").symlink_to(mine)
    for name in ("link", ".", "absent/m.yaml"):
        assert name in user("init", name, "--force", status=2).stderr
    assert mine.read_text() == "mine"
    user("init", "--force")
    user("init", "--out", "other.yaml")
    assert mine.read_text() == (user.folder / "other.yaml").read_text().replace("other", "matrix")


def test_a_gpu_that_does_not_work_is_only_offered(user):
    # No machine has this card.
    text = user(
        "init", "-", env={"CUDA_VISIBLE_DEVICES": "GPU-00000000", "SLURM_JOB_GPUS": "0"}
    ).stdout
    assert "could not use a GPU" in text
    assert "\n  # - gpu\n" in text


def test_a_login_node_gets_a_partition_that_suits_and_none_of_its_own_cores(user):
    user.write("slurm/sinfo", f"#!/bin/sh\necho '{PARTITIONS}'")
    assert user("init").stderr.endswith("cnnbench submit matrix.yaml\n")
    text = (user.folder / "matrix.yaml").read_text()
    assert "a100: 11 nodes, 64 cores, 8 GPUs" in text
    assert "old" not in text
    assert "batch_size: 32" in text
    script = user("submit", "matrix.yaml", "--dry-run").stdout
    assert '--partition="short: #1"' in script
    assert '--time="20"' in script
    assert not re.search("cpus-per-task|gres", script)
    user.write("matrix.yaml", text.replace("# - {", "- {"))
    assert '--gres="gpu:8"' in user("submit", "matrix.yaml", "--dry-run").stdout


def test_a_slurm_that_does_not_answer_is_mentioned(user):
    user.write("slurm/sinfo", "#!/bin/sh\nprintf 'no controller \\033\\377'; exit 1")
    assert "Slurm lists no partitions: no controller" in user("init").stderr
    user("run", "matrix.yaml", "--dry-run")


def test_the_examples_of_run_and_submit_suit_what_it_writes(user):
    user("init")
    for command in ("run", "submit"):
        examples = re.findall(r"^    cnnbench (.*)", user("help", command).stdout, re.M)
        assert examples
        for example in examples:
            user(*shlex.split(example), "--dry-run")
