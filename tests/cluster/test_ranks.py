import json

import pytest

pytestmark = pytest.mark.usefixtures("two_cores")
TWO_RANKS = {"device": "cpu", "cores": 2, "ranks_per_node": 2}


def losses(user, row):
    return user.result(row)["runs"][0]["losses"]


@pytest.mark.parametrize(("model", "optimizer"), [("lenet", "adam"), ("alexnet", "momentum")])
def test_two_ranks_at_batch_2_match_one_at_batch_4(user, model, optimizer):
    one, *twos = user.run(
        models=model,
        optimizer=optimizer,
        learning_rate=1e-5,
        num_batches=4,
        batch_size=[4, 2],
        variable_update=["replicated", "horovod", "parameter_server"],
        devices=[{"device": "cpu", "cores": 1}, TWO_RANKS],
        exclude=[
            {"ranks": 1, "batch_size": 2},
            {"ranks": 2, "batch_size": 4},
            {"ranks": 1, "variable_update": ["horovod", "parameter_server"]},
        ],
    )
    assert len(twos) == 3
    for two in twos:
        assert losses(user, two) == pytest.approx(losses(user, one), rel=1e-4)
        paths = (user.folder / "out/cells" / two["cell"]).glob("rank-*/run.json")
        first, second = (json.loads(path.read_text())["communication"] for path in paths)
        assert first["weights_checksum"] == second["weights_checksum"]
        assert two["global_batch_size"] == "4"
        assert all(
            two[key] for key in ("scaling_efficiency", "communication_seconds", "slowest_host")
        )
    assert int(twos[2]["bytes_per_step"]) == 2 * int(twos[0]["bytes_per_step"])


def test_ranks_have_their_own_cores_and_stop_together(user):
    (row,) = user.run(
        devices=[TWO_RANKS], models="resnet50", batch_size=1, num_batches="auto", auto_limit="1s"
    )
    jobs = (user.folder / "out/cells" / row["cell"]).glob("rank-*/job.json")
    assert len({str(json.loads(path.read_text())["settings"]["pools"]) for path in jobs}) == 2


@pytest.mark.parametrize(("signal", "status"), [("KILL", "failed"), ("STOP", "timeout")])
def test_a_rank_that_dies_or_hangs_is_named(user, signal, status):
    user.write("worker", f'#!/bin/bash\nexec {user.worker} "$@"\n')
    script = f"""#!/bin/bash
grep -q '"rank":1' "$1" && (until grep -q '"step"' "$2"; do sleep 0.1; done; kill -{signal} $$) &
exec {user.worker}-mpi "$@"
"""
    user.write("worker-mpi", script)
    toolchains = {"a": {"worker": str(user.folder / "worker")}}
    (row,) = user.run(
        status=1, devices=[TWO_RANKS], toolchains=toolchains, num_batches=10**7, watchdog="4s"
    )
    assert row["status"] == status
    assert row["reason"].startswith("rank 1 on ")
    user.wait_until(lambda: not user.processes())


def test_ranks_read_their_own_images_and_add_up_their_accounts(user):
    user("dataset", "data", "--images=8", "--num_classes=4", "--format=webdataset")
    for row in user.run(devices=[TWO_RANKS], data="data", mode=["training", "input"]):
        assert (row["readers"], row["skipped_images"]) == ("2", "0")


def test_ranks_replay_a_burn_in_together(user):
    (row,) = user.run(devices=[TWO_RANKS], duration="3s", variable_update="parameter_server")
    assert int(row["replayed_steps"]) > 0
