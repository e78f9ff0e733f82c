"""Which GPUs a cell sees, and whose sensors are read."""

import pytest


def command(seconds=0):
    line = "true {device} {count}; echo $CUDA_VISIBLE_DEVICES/$CUDA_DEVICE_ORDER >> seen"
    line += f"; sleep {seconds}; echo 5 img/s"
    return {"mine": {"engine": "command", "command": line, "pattern": r"(\d) img/s"}}


def test_a_command_sees_only_the_gpus_of_its_cell(user, gpus):
    devices = [{"device": "gpu", "count": [1, 3]}, {"device": "gpu", "ids": [1, 3]}, "cpu"]
    user.run(env={**gpus, "CUDA_VISIBLE_DEVICES": "3,2,1,0"}, devices=devices, toolchains=command())
    seen = (user.folder / "seen").read_text().split()
    assert seen == ["3/PCI_BUS_ID", "3,2,1/PCI_BUS_ID", "2,0/PCI_BUS_ID", "/"]


def test_a_commands_gpus_have_their_sensors_read(user, gpus):
    env = {**gpus, "CUDA_VISIBLE_DEVICES": "0,GPU-03,2"}
    (row,) = user.run(env=env, devices={"device": "gpu", "ids": [1, 2]}, toolchains=command(3))
    assert [card["uuid"][:6] for card in user.result(row)["runs"][0]["gpus"]] == [
        "GPU-03",
        "GPU-02",
    ]
    assert float(row["gpu_watts"]) == pytest.approx(500, rel=0.1)
    assert row["images_per_joule"] == ""
    assert "GPU 2 was throttled" in row["warnings"]


@pytest.mark.parametrize("engine", ["tensorflow", "jax"])
def test_a_runners_gpus_are_made_known_before_it_starts(user, gpus, engine):
    user.write("python3", "#!/bin/bash\nexit 1\n")
    toolchains = {"a": {"engine": engine, "env": {"PATH": f"{user.folder}:$PATH"}}}
    env = {**gpus, "CUDA_VISIBLE_DEVICES": "2,3"}
    user.run(status=1, env=env, devices="gpu", toolchains=toolchains)
    (events,) = user.folder.glob("out/toolchains/*/events.jsonl")
    assert events.read_text() == '{"event":"visible_gpus","text":"2"}\n'


@pytest.mark.parametrize(
    ("keys", "allowed"), [({}, True), ({"duration": "1s"}, False), ({"deterministic": True}, False)]
)
def test_nvls_is_off_where_bits_must_repeat(user, gpus, keys, allowed):
    script = user("run", user.matrix(devices="gpu", **keys), "--dry-run", env=gpus).stdout
    assert ("export NCCL_NVLS_ENABLE=0" not in script) == allowed
