import subprocess

import pytest

NAME = "Xeon &lt;&amp;&gt; &quot;6230&quot;&#9;R"


def saved(*options):
    command = ["lstopo-no-graphics", "-i", "pack:2 [numa] core:4 pu:2", "--of", "xml", *options]
    lines = subprocess.check_output(command, text=True).splitlines()
    package = next(i for i, line in enumerate(lines) if '"Package"' in line or '"Socket"' in line)
    lines.insert(package + 1, f'<info name="CPUModel" value="{NAME}"/>')
    return "\n".join(lines)


@pytest.mark.parametrize("libxml2", ["0", "1"])
def test_each_version_reads_with_either_parser_of_hwloc(user, libxml2):
    second = saved()
    third = second.replace('version="2.0"', 'version="3.0"').replace(" gp_", ' id="obj1" gp_')
    third = third.replace("</topology>", '<info name="Backend" value="Linux"/></topology>')
    for text in (saved("--export-xml-flags", "v1"), second, third, "srun: <queued>\n" + second):
        path = user.write("t.xml", text)
        node = user.json("node", "--topology", path, env={"HWLOC_LIBXML": libxml2})
        assert (node["cores"], node["numa_nodes"]) == (8, 2)
        assert node["cpu"] == 'Xeon <&> "6230"\tR'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<topology><object>", "t.xml: this is not a whole hwloc topology"),
        ("<topology><object></topology>", "t.xml: hwloc cannot read"),
        ("\n<topology>" + "\n<a>" * 100_000 + "</topology>", "t.xml:202: nested deeper than 200"),
    ],
    ids=["cut", "unclosed", "deep"],
)
def test_a_damaged_file_is_refused_with_its_cause(user, text, words):
    assert words in user("node", "--topology", user.write("t.xml", text), status=2).stderr


def test_the_worker_links_no_parser_of_xml_or_yaml(user):
    libraries = subprocess.check_output(["ldd", user.build / "bin/cnnbench-worker"], text=True)
    assert not [name for name in ("libpugixml", "libyaml-cpp") if name in libraries]


def test_the_public_node_whose_gpus_are_only_pci_devices(user, field):
    node = user.json("node", "--topology", field / "topologies/power8-4p100-pci-only.xml")
    assert (node["packages"], node["cores"], len(node["gpus"])) == (2, 20, 4)
