"""Types into an interactive bash, since only that splits a line as completion sees it."""

import os
import subprocess

import pytest

LINES = {
    "cnnbench comp\t": "cnnbench compare",
    "cnnbench --v\t": "cnnbench --version",
    "cnnbench compare a --fail-o\t": "cnnbench compare a --fail-on-regression",
    "cnnbench verify googl\t": "cnnbench verify googlenet",
    "cnnbench train --model=googl\t": "cnnbench train --model=googlenet",
    "cnnbench train --precision b\t": "cnnbench train --precision bf16",
    "cnnbench train --variable-update=p\t": "cnnbench train --variable-update=parameter_server",
    "cnnbench train --device g\t": "cnnbench train --device gpu",
    "cnnbench run quick\t": "cnnbench run quickstart",
    "cnnbench run m\t": "cnnbench run matrix.yaml",
    "cnnbench help subm\t": "cnnbench help submit",
    "cnnbench verify --precision b\t": "cnnbench verify --precision bf16",
    "cnnbench verify --kernels l\t": "cnnbench verify --kernels library",
    "cnnbench dataset --format w\t": "cnnbench dataset --format webdataset",
    "cnnbench import --date-order d\t": "cnnbench import --date-order dmy",
    "cnnbench train --kernels=\tl\t": "cnnbench train --kernels=library",
    "cnnbench run --resume mat\t": "cnnbench run --resume matrix.yaml",
    "cnnbench train --data_dir=mat\t": "cnnbench train --data_dir=matrix.yaml",
    "cnnbench nonsense --x\t": "cnnbench nonsense --x",
    "~/bin/cnnbench stat\t": "~/bin/cnnbench status",
}


@pytest.mark.unsanitized
def test_tab_completes_commands_flags_models_values_and_files(user):
    user.matrix()
    (user.folder / "bin").symlink_to(user.program.parent)
    script = user.root / "modules/completion.bash"
    start = user.write("bashrc", f"source {script}; PATH={user.program.parent}:$PATH")
    # Ctrl-A and Ctrl-E put quotes round the completed line, so that it is noted and not run.
    typed = "".join(f"{line}\x01echo '\x05' >> lines\n" for line in LINES)
    shell = subprocess.run(
        ["bash", "--rcfile", start, "-i"],
        input=typed,
        cwd=user.folder,
        env={**os.environ, "HOME": str(user.folder), "TERM": "dumb", "INPUTRC": os.devnull},
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    completed = (user.folder / "lines").read_text().splitlines()
    assert [line.strip() for line in completed] == list(LINES.values())
    assert "unknown command" not in shell.stderr
