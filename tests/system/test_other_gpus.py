"""AMD's and Intel's GPUs, on made-up trees and on saved topologies."""

import pytest


@pytest.mark.parametrize(
    ("variables", "usable"),
    [
        ({}, 8),
        ({"ROCR_VISIBLE_DEVICES": "2,3,4"}, 3),
        ({"ROCR_VISIBLE_DEVICES": "2,3", "CUDA_VISIBLE_DEVICES": "2,3"}, 2),  # as Slurm sets them
        ({"ROCR_VISIBLE_DEVICES": "2,3,4", "HIP_VISIBLE_DEVICES": "1"}, 1),
        ({"HIP_VISIBLE_DEVICES": "-1"}, 0),
    ],
)
def test_amd_cards_and_their_partitions_are_counted(user, hardware, variables, usable):
    for bus, partitions in [(0x11, 1), (0x21, 6), (0x31, 1)]:
        hardware.amd_gpu(bus, partitions)
    node = user.json("node", env={**hardware.env, **variables})
    assert (node["present_gpus"], node["usable_gpus"]) == (8, usable)


@pytest.mark.parametrize(
    ("variables", "usable"),
    [({}, 4), ({"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}, 2), ({"ZE_AFFINITY_MASK": "3"}, 1)],
)
def test_intel_tiles_count_but_not_the_processors_graphics(user, hardware, variables, usable):
    for bus in (0x00, 0x18, 0x42):
        hardware.intel_gpu(bus, tiles=2)
    assert user.json("node", env={**hardware.env, **variables})["usable_gpus"] == usable


def test_a_processors_radeon_does_not_count_beside_nvidias_card(user, hardware):
    hardware.amd_gpu(0x11)
    hardware.put("proc/driver/nvidia/gpus/0000:01:00.0", information="")
    assert user.json("node", env=hardware.env)["usable_gpus"] == 1


def test_the_native_engine_says_what_to_use_and_tf32_is_refused(user, hardware, scripted):
    hardware.amd_gpu(0x11)
    keys = {"toolchains": {"native": {}, "rocm": scripted()}, "precision": ["fp32", "tf32"]}
    native, rocm, _, tf32 = user.run(status=1, env=hardware.env, devices="gpu", **keys)
    assert [row["status"] for row in (native, rocm, tf32)] == ["unavailable", "ok", "unavailable"]
    assert "AMD's" in native["reason"]
    assert "`engine: pytorch`" in native["reason"]


@pytest.mark.parametrize(
    ("variables", "seen"),
    [
        ({}, "1//"),
        ({"ROCR_VISIBLE_DEVICES": "2,3", "CUDA_VISIBLE_DEVICES": "2,3"}, "3//"),
        ({"ROCR_VISIBLE_DEVICES": "1,2,3", "HIP_VISIBLE_DEVICES": "2,0"}, "1//"),
        ({"CUDA_VISIBLE_DEVICES": "3,2"}, "2//"),
    ],
)
def test_a_command_sees_only_its_amd_card(user, hardware, variables, seen):
    for bus in range(4):
        hardware.amd_gpu(0x11 + bus)
    line = "echo $ROCR_VISIBLE_DEVICES/$HIP_VISIBLE_DEVICES/$CUDA_VISIBLE_DEVICES > seen"
    line += "; echo $PYTORCH_MIOPEN_SUGGEST_NHWC $MIOPEN_USER_DB_PATH >> seen; echo 5"
    toolchains = {"a": {"engine": "command", "command": line, "pattern": "^(5)$"}}
    env = {**hardware.env, **variables, "TMPDIR": str(user.folder)}
    user.run(env=env, devices={"device": "gpu", "ids": [1]}, toolchains=toolchains)
    names, channels_last, database = (user.folder / "seen").read_text().split()
    assert (names, channels_last) == (seen, "1")
    assert database.startswith(str(user.folder))


def test_an_amd_cards_sensors_link_and_share_of_its_peak(user, hardware, scripted):
    hardware.amd_gpu(0x11)
    card = hardware.put(hardware.amd_gpu(0x21), gpu_busy_percent=97, mem_info_vram_used=3 << 30)
    sensors = {"power1_input": 640_000_000, "temp2_input": 83_000, "freq1_input": 2_100_000_000}
    hardware.put(card / "hwmon/hwmon3", name="amdgpu", power1_cap=750_000_000, **sensors)
    engine = {"name": "pytorch", "device_name": "AMD Instinct MI300X", "compute_units": 152}
    (row,) = user.run(
        env={**hardware.env, "ROCR_VISIBLE_DEVICES": "1"},
        devices="gpu",
        precision="bf16",
        toolchains={"rocm": scripted(engine=engine, works=2.6)},
    )
    result = user.result(row)
    assert (result["gpu_watts"], result["gpu_memory_mb"]) == (640, 3072)
    assert result["published_peak_tflops"] == 650
    (gpu,) = result["runs"][0]["gpus"]
    expected = {"bus_id": "0000:21:00.0", "highest_celsius": 83, "core_mhz": 2100}
    expected |= {"utilisation": 0.97, "power_limit_watts": 750, "pcie_generation": 4}
    assert {key: gpu[key] for key in expected} == pytest.approx(expected)


def test_each_die_of_a_real_amd_node_gets_its_own_cores_on_its_numa_node(user, field):
    gpus = user.json("node", "--topology", field / "topologies/epyc-tioga-8gpu.xml")["gpus"]
    assert [gpu["vendor"] for gpu in gpus] == ["AMD"] * 8
    # Its NUMA nodes have 16 cores each, and the first dies are on the last.
    firsts = [48, 56, 16, 24, 0, 8, 32, 40]
    assert [gpu["cpus"] for gpu in gpus] == [list(range(first, first + 8)) for first in firsts]


@pytest.mark.parametrize(
    ("file", "vendors"),
    [
        ("cases/mi300a_six_partitions.xml", ["AMD"] * 6),
        ("topologies/power8-4p100-pci-only.xml", ["NVIDIA"] * 4),
        ("topologies/arm64-ulna.xml", []),  # its Radeons only drive displays
    ],
)
def test_partitions_and_cards_without_a_plug_in_are_counted(user, field, file, vendors):
    gpus = user.json("node", "--topology", field / file)["gpus"]
    assert [gpu["vendor"] for gpu in gpus] == vendors
