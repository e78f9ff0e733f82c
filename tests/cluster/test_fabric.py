"""Four nodes with a network each, of which traffic control slows parts."""

import pytest

pytestmark = [pytest.mark.site(wired=True, gpus=1), pytest.mark.usefixtures("two_cores")]
CPUS = "--only=device=cpu"


@pytest.fixture(autouse=True)
def slow(slurm):
    """Holds what one node sends to some others to 400 Mbit/s.

    All else goes at 1600, so that the wires set the pace, and not the cores that the nodes share.
    """

    def run(nodes, *lines):
        slurm("srun", "--mpi=none", nodes, "sh", "-ec", ";".join(f"tc {line}" for line in lines))

    def slow_down(node, *others):
        match = "filter add dev eth0 parent 1: protocol ip u32 match ip dst"
        run(f"--nodelist=n{node}", *(f"{match} 10.9.0.{other} flowid 1:2" for other in others))

    rate = "class add dev eth0 parent 1: classid 1:{} htb rate {}mbit quantum 60000".format
    run("--nodes=4", "qdisc add dev eth0 root handle 1: htb default 1", rate(1, 1600), rate(2, 400))
    yield slow_down
    run("--nodes=4", "qdisc del dev eth0 root")


@pytest.fixture
def blamed(user, slurm, jobs):
    """Runs `links` on all four, and gives the pairs that are not ok."""

    def run(out="out"):
        matrix = user.write("links.yaml", "{probes: links, probe_mb: 1}")
        slurm("sbatch", "--wait", "-N4", jobs / "multinode.slurm", matrix, "--out", out, CPUS)
        rows = user.rows(f"{out}/links.csv")
        assert len(rows) == 6
        return {row["a"] + row["b"]: row["verdict"] for row in rows if row["verdict"] != "ok"}

    return run


def test_a_sound_fabric_is_not_blamed(user, blamed):
    assert blamed() == {}
    assert "none of the 6 pairs is at fault" in user("status", "out").stdout


def test_one_slow_link_is_named_and_drawn(user, slow, blamed):
    slow(2, 3)
    assert blamed() == {"n2n3": "slow link"}
    (row,) = (row for row in user.rows("out/links.csv") if row["verdict"] != "ok")
    assert float(row["gb_per_second"]) <= 2 * 0.05  # of which only one way is slowed
    assert "the link between n2 and n3 is slow" in user.rows()[0]["warnings"]
    user("report", "out", "--out", "site")
    assert "Bandwidth between the pairs of 4 nodes" in (user.folder / "site/index.html").read_text()
    user("report", "out", "--out", "public", "--anonymize")
    public = (user.folder / "public/links.csv").read_text()
    assert ("slow link" in public, "n3" in public) == (True, False)


def test_a_node_whose_links_are_all_slow_is_named(slow, blamed):
    slow(3, 1, 2, 4)
    assert blamed() == dict.fromkeys(["n1n3", "n2n3", "n3n4"], "slow node n3")


def test_a_slow_switch_is_named_from_slurms_topology(slow, blamed):
    slow(3, 1, 2)
    slow(4, 1, 2)
    assert blamed() == dict.fromkeys(["n1n3", "n1n4", "n2n3", "n2n4"], "slow switch far")


def test_the_shipped_acceptance_test_fails_the_node_with_the_bad_cable(user, slow):
    slow(3, 1, 2, 4)
    small = ["models=lenet", "probe_mb=1", "num_batches=2", "repeats=2", "devices=cpu"]
    words = [f"--set={setting}" for setting in [*small, "expect={min_rate: {all_reduce: 1000}}"]]
    matrix = user.root / "configs/acceptance.yaml"
    # The nodes share two cores, so their own rates say nothing. Only the fabric's count here.
    words += ["--only=model=memory_bandwidth,links,all_reduce", "--each-node", "--wait"]
    done = user("submit", matrix, *words, "--out", "out", status=1)
    nodes = {row["node"]: row for row in user.rows("out/nodes.csv")}
    assert ["links" in row["causes"] for row in nodes.values()] == [False, False, True, False]
    assert (nodes["n3"]["verdict"], "n3 is slow to all" in nodes["n3"]["reason"]) == ("fail", True)
    assert "The fabric: all_reduce reached" in done.stdout
    assert len(user.rows("out/links.csv")) == 6
    assert (user.folder / "out/nodes/n1-attempt1.health.json").stat().st_size > 0
    user("report", "out", "--out", "site")
    page = (user.folder / "site/index.md").read_text()
    assert "The test of the network did not pass: all-reduce reached" in page
    assert "Bandwidth between the pairs of 4 nodes" in page


def test_a_slow_fabric_is_what_holds_training_back(user, slurm, jobs, slow):
    slow(1, 2)
    devices = {"device": "cpu", "nodes": 2, "cores": 1}
    matrix = user.matrix(models=str(user.root / "tests/graphs/residual.json"), devices=devices)
    slurm("sbatch", "--wait", "--nodelist=n1,n2", jobs / "multinode.slurm", matrix, "--out", "out")
    (row,) = user.rows()
    assert row["scaling_limit"] == "fabric"
    assert float(row["predicted_communication_seconds"]) >= int(row["bytes_per_step"]) / 0.06e9
