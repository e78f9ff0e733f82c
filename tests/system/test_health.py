"""`node --health` and a cell's own check, on made-up trees and the stand-in for NVML."""

import json
import os
import random
import subprocess

import pytest

CPUS = "sys/devices/system/cpu"
EDAC = "sys/devices/system/edac/mc/mc0"
ADAPTER = ("0000:41:00.0", 0x0200, 0x15B3)
XID = "4,812,9000,-;NVRM: Xid (PCI:0000:{}:00): {}, pid=1234, name=python, something"


@pytest.fixture
def node(hardware):
    hardware.healthy_host()
    hardware.nvidia_gpus()
    hardware.pci(*ADAPTER)
    for device in hardware.root.glob("sys/bus/pci/devices/*"):
        hardware.put(device, aer_dev_fatal="Undefined 0\nDLP 0\nTOTAL_ERR_FATAL 0")
    for adapter in ("mlx5_0", "mlx5_1"):
        hardware.infiniband_port(adapter)
    return hardware


def report_of(user, hardware):
    process = user.start("node", "--health", "--json", env=hardware.env)
    out, err = process.communicate()
    report = json.loads(out)
    failed = [check for check in report["checks"] if check["status"] == "failed"]
    assert process.returncode == int(bool(failed)), err
    assert len(err.splitlines()) == len(failed)
    return report


def findings(user, hardware):
    return [check for check in report_of(user, hardware)["checks"] if check["status"] != "ok"]


def test_a_healthy_node_passes_every_check(user, node):
    report = report_of(user, node)
    assert report["status"] == "ok"
    assert {check["check"] for check in report["checks"]} == {
        *("gpu_ecc", "gpu_remapped_rows", "gpu_throttling", "nvlink", "gpu_xid", "pcie"),
        *("pcie_errors", "infiniband", "infiniband_errors", "edac", "numa_memory"),
        *("cpu_online", "cpu_governor"),
    }
    assert "GPU 3 (0000:13:00.0)" in user("node", "--health", env=node.env).stdout


def test_what_cannot_be_read_is_never_healthy(user, hardware):
    report = report_of(user, hardware)
    assert {check["status"] for check in report["checks"]} == {report["status"]} == {"unknown"}
    assert len(report["checks"]) == 8


@pytest.mark.parametrize(
    ("line", "check", "status", "words"),
    [
        ("uncorrected 2", "gpu_ecc", "failed", "uncorrected ECC errors: 2"),
        ("corrected 7", "gpu_ecc", "warning", "corrected ECC errors: 7"),
        ("ecc 0", "gpu_ecc", "warning", "ECC is off"),
        ("uncorrected -3", "gpu_ecc", "unknown", "cannot be read"),
        ("rows_failed 1", "gpu_remapped_rows", "failed", "could not be remapped"),
        ("rows_pending 1", "gpu_remapped_rows", "warning", "reset the card"),
        ("rows_uncorrected 3", "gpu_remapped_rows", "warning", "3 rows were remapped for unc"),
        ("rows_uncorrected -3", "gpu_remapped_rows", "unknown", "does not say"),
        ("rows_uncorrected -3 2 pages_pending 1", "gpu_remapped_rows", "warning", "retired"),
        (f"throttle {0x88}", "gpu_throttling", "failed", "brake"),
        (f"throttle {0x48}", "gpu_throttling", "failed", "heat"),
        (f"throttle {0x24}", "gpu_throttling", "warning", "heat"),
        (f"throttle {0x08}", "gpu_throttling", "warning", "slows it down"),
        ("throttle -4", "gpu_throttling", "unknown", "does not say"),
        ("nvlinks_down 1", "nvlink", "failed", "11 of its 12 links"),
        ("nvlinks_down 12", "nvlink", "failed", "0 of its 12 links"),
        ("nvlinks -3", "nvlink", "absent", "has none"),
        ("nvlinks -999", "nvlink", "unknown", "does not say"),
        ("ecc -15", "gpu", "failed", "fallen off the bus"),
    ],
)
def test_each_fault_of_a_gpu_names_its_card(user, node, line, check, status, words):
    node.nvidia_gpus(f"2 {line}")
    (found,) = findings(user, node)
    assert (found["check"], found["status"]) == (check, status)
    assert found["component"] == "GPU 2 (0000:12:00.0)"
    assert words in found["detail"]


@pytest.mark.parametrize(("down", "status"), [(12, "unknown"), (8, "warning")])
def test_cards_that_all_lack_bridges_have_not_failed(user, node, down, status):
    node.nvidia_gpus(f"all nvlinks_down {down}")
    assert [found["status"] for found in findings(user, node)] == [status] * 4


def test_a_card_that_nvml_has_lost_or_does_not_show(user, node):
    node.nvidia_gpus("1 handle -15")
    assert [(found["component"], found["status"]) for found in findings(user, node)] == [
        ("GPU 1", "failed"),
        ("GPU 0000:11:00.0", "unknown"),
    ]


def test_a_driver_that_hangs_is_unknown_and_the_rest_is_checked(user, node):
    node.nvidia_gpus("all seconds_to_start 3600")
    (found,) = findings(user, node)
    assert (found["check"], found["status"]) == ("gpu", "unknown")
    assert "did not answer in 4 seconds" in found["detail"]


def test_xids_fail_a_card_unless_a_program_caused_them(user, node):
    node.put("dev", kmsg="\n".join([XID.format(11, 79), XID.format(11, 79), XID.format(12, 31)]))
    (found,) = findings(user, node)
    assert (found["component"], found["status"]) == ("GPU 0000:11:00.0", "failed")
    assert "Xid 79 2 times" in found["detail"]
    (node.root / "dev/kmsg").unlink()
    assert [(found["check"], found["status"]) for found in findings(user, node)] == [
        ("gpu_xid", "unknown")
    ]


def ib(node, adapter="mlx5_1", **files):
    return node.infiniband_port(adapter, **files)


GPU = ("0000:10:00.0", 0x0302, 0x10DE)
FAULTS = {
    "pcie failed 4.0 x8, and could run at PCIe 4.0 x16": lambda n: n.pci(*GPU, link=(16, 8)),
    "pcie failed runs at PCIe 3.0 x16": lambda n: n.pci(*ADAPTER, link=(8, 16)),
    "pcie unknown an idle GPU": lambda n: n.pci(*GPU, link=(2.5, 16)),
    "pcie failed runs at PCIe 1.0": lambda n: [
        n.nvidia_gpus("0 busy 99"),
        n.pci(*GPU, link=(2.5, 16)),
    ],
    "pcie warning its slot gives PCIe 4.0 x8": lambda n: n.pci(*GPU, link=(16, 8), slot=(16, 8)),
    "pcie unknown does not show": lambda n: n.put(n.pci(*ADAPTER), current_link_speed="Unknown"),
    "pcie_errors failed fatal PCIe errors: 2": lambda n: n.put(
        n.pci(*GPU).parent, aer_dev_fatal="DLP 2\nTOTAL_ERR_FATAL 2"
    ),
    "infiniband warning it is DOWN": lambda n: ib(n, state="1: DOWN"),
    "infiniband failed it is INIT": lambda n: ib(n, state="2: INIT"),
    "infiniband warning a like port at 200": lambda n: ib(n, rate="100 Gb/sec (4X EDR)"),
    "infiniband unknown no driver": lambda n: n.put(
        n.pci("0000:61:00.0", 0x0207, 0x15B3), aer_dev_fatal="TOTAL_ERR_FATAL 0"
    ),
    "infiniband_errors warning symbol_error: 9": lambda n: n.put(
        ib(n) / "counters", symbol_error=9
    ),
    "infiniband_errors unknown link_downed": lambda n: n.put(
        ib(n) / "counters", link_downed="N/A (no PMA)"
    ),
    "edac failed uncorrected memory errors: 1": lambda n: n.put(EDAC, ue_count=1),
    "edac warning errors: 5, in CPU0_DIMM_B1": lambda n: [
        n.put(EDAC, ce_count=5),
        n.put(f"{EDAC}/dimm0", dimm_ce_count=0, dimm_label="CPU0_DIMM_A1"),
        n.put(f"{EDAC}/dimm1", dimm_ce_count=5, dimm_label="CPU0_DIMM_B1"),
    ],
    "numa_memory failed node 1 has 55": lambda n: n.numa_node(1, 55),
    "cpu_online failed CPUs 3,6 are": lambda n: n.put(CPUS, online="0-2,4-5,7"),
    "cpu_online failed CPUs 4-7 are": lambda n: [
        n.put(CPUS, online="0-3"),
        n.put(f"{CPUS}/smt", control="notsupported", active=0),
    ],
    "cpu_governor warning CPU 5 is set to save": lambda n: n.put(
        f"{CPUS}/cpu5/cpufreq", scaling_governor="powersave"
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_of_the_host_is_the_one_finding(user, node, fault):
    FAULTS[fault](node)
    check, status, words = fault.split(" ", 2)
    (found,) = findings(user, node)
    assert (found["check"], found["status"]) == (check, status)
    assert words in found["detail"]


def test_a_narrow_link_above_a_switch_is_found(user, node):
    switch = node.pci("0000:51:00.0", 0x0604, 0x1000, link=(16, 4))
    links = {f"{kind}_link_speed": "16.0 GT/s PCIe" for kind in ("current", "max")}
    links |= {"current_link_width": 16, "max_link_width": 16, "aer_dev_fatal": "TOTAL_ERR_FATAL 0"}
    port = node.put(switch / "0000:52:00.0", **{"class": "0x060400"}, **links)
    adapter = node.put(port / "0000:53:00.0", **{"class": "0x020000"}, **links)
    (node.root / "sys/bus/pci/devices/0000:53:00.0").symlink_to(adapter)
    (found,) = findings(user, node)
    assert (found["component"], found["status"]) == ("network adapter 0000:53:00.0", "failed")
    assert "the switch 0000:51:00.0 above it runs at PCIe 4.0 x4" in found["detail"]


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"state": "1: DOWN"}, "failed"),
        ({"state": "1: DOWN", "link_layer": "Ethernet"}, "warning"),
        ({"rate": "10 Gb/sec (4X SDR)"}, "warning"),
    ],
)
def test_a_node_whose_ports_are_all_down_or_slow(user, node, files, status):
    for adapter in ("mlx5_0", "mlx5_1"):
        ib(node, adapter, **files)
    assert [found["status"] for found in findings(user, node)] == [status] * 2


def test_what_a_site_has_chosen_is_no_fault(user, node):
    node.put(CPUS, online="0-3")
    node.put(f"{CPUS}/smt", control="off", active=0)
    node.numa_node(2, 16, cpus="")  # a GPU's memory
    assert findings(user, node) == []


@pytest.mark.parametrize(
    ("files", "check", "status"),
    [
        ({"gfx_err_count": "ue: 1\nce: 0"}, "gpu_ecc", "failed"),
        ({"aca_umc": "ue: 0\nce: 4\nde: 0"}, "gpu_ecc", "warning"),
        ({"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : F"}, "gpu_remapped_rows", "failed"),
        ({"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : P"}, "gpu_remapped_rows", "warning"),
    ],
)
def test_the_errors_of_an_amd_card(user, hardware, files, check, status):
    sound = {"umc_err_count": "ue: 0\nce: 0", "gpu_vram_bad_pages": ""}
    hardware.put(hardware.amd_gpu(0x21, partitions=2) / "ras", **{**sound, **files})
    known = [
        found for found in findings(user, hardware) if found["status"] in ("failed", "warning")
    ]
    assert [(found["check"], found["status"]) for found in known] == [(check, status)]


def test_files_of_any_content_give_a_report(user, node):
    files = sorted(path for path in node.root.glob("[sd]*/**/*") if path.is_file())
    rng = random.Random(1)
    statuses = set()
    for _ in range(40):
        for path in rng.sample(files, 8):
            text = path.read_text()
            path.write_text(rng.choice(["", "-1", "1e99", ":", text[: rng.randrange(9)], text * 2]))
        statuses.add(report_of(user, node)["status"])
    assert "failed" in statuses


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test shows it")
def test_it_needs_no_root(user):
    with open(user.program, "rb") as program:  # which nobody's path may not reach
        done = subprocess.run(
            [f"/proc/self/fd/{program.fileno()}", "node", "--health", "--json"],
            user=65534,
            pass_fds=[program.fileno()],
            capture_output=True,
        )
    checks = {check["check"]: check["status"] for check in json.loads(done.stdout)["checks"]}
    assert checks["cpu_online"] != "unknown"


def cell_during(user, node, scripted, line, device="cpu", status=0):
    toolchains = {"a": {**scripted(), "setup": f"[[ $cell != */cells/* ]] || {line}"}}
    env = {**node.env, "CUDA_VISIBLE_DEVICES": "2"}
    (row,) = user.run(status=status, env=env, devices=device, toolchains=toolchains)
    return row


@pytest.mark.parametrize(
    ("device", "line", "words"),
    [
        (
            "cpu",
            f"echo 4 > root/{EDAC}/ue_count",
            "memory errors on memory controller mc0 rose by 1",
        ),
        ("gpu", "echo 2 uncorrected 1 >> root/nvml", "ECC errors on GPU 2 (0000:12:00.0) rose"),
        ("gpu", f"echo '{XID.format(12, 48)}' >> root/dev/kmsg", "logged Xid 48"),
    ],
)
def test_an_uncorrected_error_during_a_cell_fails_it(user, node, scripted, device, line, words):
    node.put(EDAC, ue_count=3)
    row = cell_during(user, node, scripted, line, device, status=1)
    assert (row["status"], row["rate"]) == ("failed", "")
    assert words in row["reason"]


def test_old_errors_corrected_ones_and_those_of_other_gpus_leave_a_cell_ok(user, node, scripted):
    node.nvidia_gpus("2 uncorrected 5")
    node.put("dev", kmsg=XID.format(12, 48))
    lines = "echo 1 uncorrected 1 2 corrected 3 >> root/nvml"
    lines += f"; echo '{XID.format(11, 48)}' >> root/dev/kmsg"
    row = cell_during(user, node, scripted, f"{{ {lines}; }}", "gpu")
    assert "corrected ECC errors on GPU 2 (0000:12:00.0) rose by 3" in row["warnings"]
