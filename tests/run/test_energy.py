import pytest

JOB = {"samples": 3600, "epochs": 10}


@pytest.fixture
def metered(hardware):
    hardware.put("sys/class/hwmon/hwmon0", name="power_meter", power1_average=500_000_000)
    return hardware


def test_joules_and_kwh_follow_from_the_nodes_meter(user, metered, scripted):
    toolchains = {"a": scripted(works=2.6)}
    (row,) = user.run(env=metered.env, models="gpt2", job=JOB, toolchains=toolchains)
    result = user.result(row)
    # Four sequences in half a second.
    assert (result["node_watts"], result["joules_per_sample"]) == (500, 62.5)
    assert (result["hours_to_train"], result["kwh_to_train"]) == pytest.approx((1.25, 0.625))
    assert (row["energy_source"], "fans" in row["energy_leaves_out"]) == (
        "hwmon's power_meter",
        False,
    )
    assert "0.6250 kWh by hwmon's power_meter" in user.last.stdout
    user("report", "out", "--out", "site")
    assert "Joules a sample" in (user.folder / "site/index.html").read_text()


def test_the_ranks_of_a_node_count_its_meter_once(user, metered, scripted, two_cores):
    metered.nvidia_gpus()
    env = {**metered.env, "CUDA_VISIBLE_DEVICES": "0,1"}
    (row,) = user.run(env=env, devices="gpu", toolchains={"a": scripted(works=2.6)}, duration="3s")
    assert float(row["node_watts"]) == 500
    assert float(row["gpu_watts"]) == pytest.approx(500, rel=0.1)


def test_gpu_counters_alone_say_what_they_leave_out(user, hardware, scripted):
    hardware.nvidia_gpus()
    env = {**hardware.env, "CUDA_VISIBLE_DEVICES": "0"}
    cpu, gpu = user.run(env=env, devices=["cpu", "gpu"], toolchains={"a": scripted(works=2.6)})
    assert (cpu["node_watts"], cpu["joules_per_sample"]) == ("", "")
    assert (gpu["node_watts"], gpu["energy_source"]) == (gpu["gpu_watts"], "GPU counters")
    assert gpu["energy_leaves_out"].startswith("the processors, the memory, any other GPUs")
