"""Runs the commands of the README and the tutorial, as the pages have them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "docs/tutorial.md"]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# It would start this test again. CI runs it by itself, as a test below confirms.
RUN_BY_CI = "scripts/test\n"
# What depends on the machine or on its noise.
VARYING = [
    r"(?:(?<=CPUx)|(?<![\w.]))\d(?:[\d.,-]|e[-+])*",
    r"[KMGT]iB",
    r"(?:faster|slower|same|inconclusive)$",
    r"(?<=^CPU ).*",
    r"^GPUs? .*",
    r"(?<=on a CPU that has ).*",
    r"\|.*\|",
]


def steps_of(page):
    """Each block of commands, with the output that the page shows for it."""
    steps = []
    for language, text in BLOCK.findall((ROOT / page).read_text()):
        assert language in ("sh", "text"), f"{page}: a block must be commands or their output"
        if language == "sh":
            steps.append([text, ""])
        else:
            steps[-1][1] += text
    return steps


def run_in_one_shell(blocks, folder, repository):
    """Gives each block's output, and stops at the first command that fails."""
    script = "".join(f'{{\n{text}}} &> "$0/{i}.log"\n' for i, text in enumerate(blocks))
    # The clone is laid out as the checkout is, so a compiler cache serves its whole build.
    own = {"REPOSITORY": str(repository), "CCACHE_BASEDIR": str(folder / "cnnbench")}
    environment = {**os.environ, **own}
    del environment["CNNBENCH_BUILD"]
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script, folder], cwd=folder, env=environment
    )
    logs = [folder / f"{i}.log" for i in range(len(blocks))]
    outputs = {text: log.read_text() for text, log in zip(blocks, logs) if log.exists()}
    assert done.returncode == 0, "\n".join(list(outputs.items())[-1])
    return outputs


def form_of(line):
    return re.sub("|".join(VARYING), "#", " ".join(line.split()))


def first_absent(shown, printed):
    """A page may leave lines out, but those that it shows must be printed, and in their order."""
    rest = map(form_of, printed.splitlines())
    lines = [line for line in shown.splitlines() if line.strip() not in ("", "...")]
    return next((line for line in lines if form_of(line) not in rest), None)


def test_a_reader_of_the_readme_and_the_tutorial_reaches_a_page(user, slurm, two_cores):
    steps = [step for page in PAGES for step in steps_of(page) if step[0] != RUN_BY_CI]
    # Both pages begin with the same block, which clones and builds.
    blocks = list(dict.fromkeys(commands for commands, _ in steps))
    outputs = run_in_one_shell(blocks, user.folder, ROOT)
    for commands, shown in steps:
        assert first_absent(shown, outputs[commands]) is None, commands + outputs[commands]
    page = (user.folder / "cnnbench/site/index.html").read_text()
    assert "<h3>workstation</h3>" in page
    assert "<h3>cluster</h3>" in page


@pytest.mark.parametrize("page", PAGES)
def test_no_command_escapes(page):
    commands = "".join(commands for commands, _ in steps_of(page))
    assert not re.search(r"&&|\|\|", commands), "bash -e overlooks a failure in such a list"
    prose = BLOCK.sub("", (ROOT / page).read_text())
    assert not re.search(r"^(    |\t|~~~)|```", prose, re.MULTILINE), "a block must be fenced"
    command = r"`((?:\S*cnnbench |scripts/|sbatch |git |cmake )[^`]*)`"
    assert [text for text in re.findall(command, prose) if text not in commands] == []


def test_ci_runs_the_one_command_that_is_left_out():
    assert re.search(r"^\S* ?scripts/test core\b", (ROOT / ".ci/run").read_text(), re.MULTILINE)


def test_only_figures_may_differ_from_a_page():
    shown = "model  CPUx2 images/second\n...\nresnet50  7.9e-01"
    assert not first_absent(shown, "model CPUx28 images/second\nlenet 3\nresnet50 112.5")
    assert first_absent(shown, "model CPUx2 images/s\nresnet50 1") == shown.splitlines()[0]
    assert first_absent(shown, "model CPUx2 images/second\nresnet18 1") == "resnet50  7.9e-01"
    assert first_absent(shown, "resnet50 1\nmodel CPUx2 images/second") == "resnet50  7.9e-01"
