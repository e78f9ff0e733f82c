import pytest
from made_up import cell, write


@pytest.mark.parametrize("engine", ["native", "pytorch"])
def test_the_job_script_on_the_page_runs(user, slurm, engine):
    user.write(
        "bin/python", '#!/bin/sh\necho "$1 has $OMP_NUM_THREADS threads on $(nproc) cores"\n'
    )
    path = f"{user.folder}/bin:{user.build}/bin:$PATH"
    fields = {"model": "lenet", "engine": engine, "toolchain_settings": {"env": {"PATH": path}}}
    one_core = {"device_count": 1, "intra_threads": 1, "host_facts": {"slurm_partition": "all"}}
    write(user.folder / "out", cell(10, **fields, **one_core))
    user("report", "out", "--out", "site")
    script = (user.folder / "site/index.md").read_text().split("```\n")[1]
    slurm("sbatch", "--wait", "--output=log", user.write("job", script))
    wanted = "total images/sec" if engine == "native" else "train.py has 1 threads on 1 cores"
    assert wanted in (user.folder / "log").read_text()
