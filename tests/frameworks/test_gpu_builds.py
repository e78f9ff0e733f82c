"""What the PyTorch runner makes of a build for ROCm or XPU, whose names are imitated."""

import json
import os
import subprocess

LINES = """
import json, types, torch, pytorch_gpus
card = types.SimpleNamespace(
    name="a card", multi_processor_count=304, gcnArchName="gfx942", uuid="1",
    max_compute_units=448, driver_version="1.6",
)
job = types.SimpleNamespace(
    settings={"rank": 3, "deterministic": False}, precision="fp32", gpus_among=lambda all, _: all
)
for runtime, version in [(torch.cuda, "hip"), (torch.xpu, "xpu")]:
    chosen = []
    setattr(torch.version, version, "7")
    for name, function in {
        "device_count": lambda: 2, "set_device": chosen.append,
        "current_device": lambda: chosen[0], "get_device_properties": lambda _: card,
    }.items():
        assert hasattr(runtime, name)
        setattr(runtime, name, function)
    device = pytorch_gpus.choose(job)
    usual = torch.distributed.Backend.default_device_backend_map
    assert pytorch_gpus.collectives() == usual[device.type]
    print(json.dumps({"device": str(device), **pytorch_gpus.describe(device)}))
"""


def test_each_build_names_its_own_device_collectives_and_versions(user, envs):
    env = {**os.environ, "PYTHONPATH": str(user.root / "src/worker/python")}
    output = subprocess.check_output([envs / "torch/bin/python", "-Bc", LINES], env=env, text=True)
    amd, intel = map(json.loads, output.splitlines())
    assert (amd["device"], amd["hip"], amd["compute_units"]) == ("cuda:1", "7", 304)
    assert (intel["device"], intel["xpu"], intel["compute_units"]) == ("xpu:1", "7", 448)
    assert "gpus" not in amd  # whose UUIDs would be looked for in NVML
