import csv
import os
import random
import re
import subprocess

import pytest

COUNTS = ["packages", "numa_nodes", "cores", "pus"]
GPU = (
    '<object type="PCIDev" gp_index="901" pci_busid="0000:3b:00.0" '
    'pci_type="0302 [10de:1db4] [10de:1212] a1">'
    '<object type="OSDev" gp_index="902" name="cuda0" osdev_type="5"/>'
    '<object type="OSDev" gp_index="903" name="nvml0" osdev_type="1"/></object>'
    '<object type="PCIDev" gp_index="904" pci_busid="0000:03:00.0" '
    'pci_type="0300 [1a03:2000] [1a03:2000] 41">'
    '<object type="OSDev" gp_index="905" name="card0" osdev_type="1"/></object>'
)


@pytest.fixture
def xml():
    """Two sockets with SMT. The second has a GPU, known to two libraries, and a display adapter."""
    command = ["lstopo-no-graphics", "-i", "pack:2 [numa] core:4 pu:2", "--of", "xml"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    end = text.rindex("\n    </object>")
    return text[:end] + GPU + text[end:]


def summary(user, path):
    node = user.json("node", "--topology", path)
    return [node[key] for key in COUNTS] + [[gpu["numa"] for gpu in node["gpus"]]]


def test_public_topologies_give_their_expected_values(user, field):
    with open(field / "topologies/expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        numa = [] if row["gpu_numa"] == "-" else [int(n) for n in row["gpu_numa"].split(",")]
        expected = [int(row[key]) for key in COUNTS] + [numa]
        assert summary(user, field / "topologies" / row["file"]) == expected, row["file"]


def test_xml_of_version_2_and_3_reads_alike(user, xml):
    third = xml.replace('version="2.0"', 'version="3.0"').replace(
        'osdev_type="5"', 'osdev_type="12"'
    )
    third = re.sub(r'gp_index="(\d+)"', r'gp_index="\1" id="obj\1"', third)
    third = third.replace("</topology>", '<info name="Backend" value="Linux"/></topology>')
    for text in (xml, third, "\ufeff" + third.replace("\n", "\r\n")):
        assert summary(user, user.write("t.xml", text)) == [2, 2, 8, 16, [1]]


def test_pools_get_a_socket_each(user, xml):
    node = user.json("node", "--topology", user.write("t.xml", xml), "--inter_threads=2")
    assert node["pools"] == [[0, 2, 4, 6], [8, 10, 12, 14]]


def test_damaged_xml_is_read_or_refused_by_name(user, xml):
    rng = random.Random(1)
    statuses = set()
    for _ in range(150):
        at = rng.randrange(len(xml))
        user.write("t.xml", xml[:at] + rng.choice('<>"/9 ') + xml[at + rng.choice([0, 1, 30]) :])
        process = user.start("node", "--topology", "t.xml")
        _, err = process.communicate()
        assert process.returncode == 0 or (process.returncode == 2 and "t.xml" in err), at
        statuses.add(process.returncode)
    assert statuses == {0, 2}


def test_the_affinity_mask_bounds_the_placement(user):
    cpu = max(os.sched_getaffinity(0))
    assert user.json("node", prefix=["taskset", "-c", str(cpu)])["pools"] == [[cpu]]


def test_a_job_that_slurm_does_not_bind_keeps_to_its_grant(user, two_cores):
    assert user.json("node", env={"SLURM_CPUS_ON_NODE": "1"})["usable_cores"] == 1


@pytest.mark.parametrize(
    ("pci", "devices", "count"),
    [
        ("1200 [1002:74a0]", ["rsmi0", "rsmi1", "rsmi2", "opencl0d0"], 3),
        ("0380 [1002:7408]", [], 1),
        ("0300 [1002:73bf]", ["card0"], 0),
        ("0302 [10de:15f9]", [], 1),
        ("0380 [8086:56c0]", ["ze0", "opencl0d0"], 1),
    ],
)
def test_a_card_counts_once_for_each_partition(user, xml, pci, devices, count):
    inside = "".join(f'<object type="OSDev" name="{name}" osdev_type="5"/>' for name in devices)
    card = f'<object type="PCIDev" pci_busid="0000:3b:00.0" pci_type="{pci} [0000:0000] 00">'
    path = user.write("t.xml", xml.replace(GPU, f"{card}{inside}</object>"))
    gpus = user.json("node", "--topology", path)["gpus"]
    assert [gpu["numa"] for gpu in gpus] == [1] * count
    assert sorted(cpu for gpu in gpus for cpu in gpu["cpus"]) == ([8, 10, 12, 14] if count else [])
