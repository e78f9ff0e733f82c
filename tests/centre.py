"""A made-up centre with something for each part of the page."""

import random

from made_up import cell, write, write_nights

MODELS = {"alexnet": 400, "resnet50": 60, "vgg16": 31, "inception3": 44}
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" width="64" height="64">
<circle cx="32" cy="32" r="30" fill="teal"/></svg>"""
SITE = """title: Training speed at the Example Centre
introduction: |
  We measure every night.

  The queues are described at https://example.org/queues.
advice: [Keep data sets on the scratch file system.]
contact: help@example.org
logo: logo.svg
"""


def measured(noise, rate, model, system, device, count, toolchain, **more):
    host = {
        "cores": 64 if system == "Alpha" else 28,
        "sockets": 2,
        "memory_gib": 503,
        "slurm_partition": device,
    }
    fields = {
        **{"model": model, "system": system, "toolchain": toolchain, "host": "n1"},
        **{"device": device, "device_count": count, "label": f"{device.upper()}x{count}"},
        **{"ranks": count if device == "gpu" else 1, "intra_threads": count},
        **({"device_name": "NVIDIA A100"} if device == "gpu" else {}),
        **({"variable_update": "replicated"} if device == "gpu" and count > 1 else {}),
    }
    if toolchain != "native":
        fields.update(
            engine="pytorch", toolchain_settings={"modules": [f"PyTorch/2.9-{toolchain}"]}
        )
        fields["engine_facts"] = {"version": "2.9"}
    fields["host_facts"] = {**host, **more.pop("host_facts", {})}
    return cell([rate * noise.gauss(1, 0.02) for _ in range(3)], **fields, **more)


def write_centre(folder):
    """Gives the folders of results, and leaves the site's file in `site`."""
    noise = random.Random(1)
    software = {"native": 1.7, "foss": 1, "conda": 0.6}
    alpha = [
        measured(noise, rate * speed * size, model, "Alpha", device, count, toolchain)
        for model, rate in MODELS.items()
        for device, count, size in [("cpu", 64, 1), ("gpu", 1, 15), ("gpu", 4, 52)]
        for toolchain, speed in software.items()
        if device == "cpu" or toolchain != "conda"
    ]
    alpha[2].update(status="out_of_memory", reason="try batch_size: 16")
    alpha[0]["warnings"] = ["contention: other processes took 9 cores; ask for --exclusive"]
    alpha[1]["ci_high"] *= 4
    write(folder / "alpha", *({**own, "date": "2026-03-02T02:00:00Z"} for own in alpha))
    nights = [
        [
            measured(
                noise,
                rate * (0.5 if night < 35 else 0.44) * (0.7 if night == 12 else 1),
                *(model, "Beta", "cpu", 28, "foss"),
                host_facts={"bios": "2.1" if night < 35 else "2.2"},
            )
            for night in range(60)
        ]
        for model, rate in MODELS.items()
    ]
    write_nights(folder / "nights", *nights)
    (folder / "site").mkdir()
    (folder / "site/site.yaml").write_text(SITE)
    (folder / "site/logo.svg").write_text(LOGO)
    return ["alpha", "nights"]
