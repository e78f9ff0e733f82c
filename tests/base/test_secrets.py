import json

import pytest

MATRIX = """
models: lenet
devices: cpu
batch_size: 4
num_batches: 2
toolchains:
  a:
    env:
      ALIASED: &shared hush-anchored
      HF_TOKEN: hush-token
      OTHER_KEY: *shared
      FOLDED_SECRET: >
        hush-folded
      NCCL_DEBUG: WARN
    setup: [export WANDB_API_KEY=hush-setup]
  b: {engine: command, command: 'echo $HF_TOKEN $OUTER_TOKEN; false', env: {HF_TOKEN: hush-echoed}}
"""
ENV = {"NCCL_AUTH_TOKEN": "hush-prefixed", "OUTER_TOKEN": "hush-outer"}


@pytest.mark.parametrize("flags", [[], ["--anonymize"]])
def test_no_secret_reaches_a_page_or_a_result(user, flags):
    script = user.write("job.sh", "#!/bin/bash\nexport NGC_API_KEY='hush-script'\n")
    env = {**ENV, "CNNBENCH_JOB_SCRIPT": str(script)}
    user("run", user.write("m.yaml", MATRIX), "--out", "out", status=1, env=env)
    user("report", "out", "--out", "site", *flags)
    for pattern in ("site/*", "out/*.csv", "out/cells/*/result.json", "out/*/*/events.jsonl"):
        paths = list(user.folder.glob(pattern))
        assert paths
        assert not [path for path in paths if "hush" in path.read_text()]
    variables = user.result(user.rows()[0])["runs"][0]["provenance"]["engine"]["variables"]
    assert (variables["NCCL_DEBUG"], variables["NCCL_AUTH_TOKEN"]) == ("WARN", "(hidden)")


def test_a_run_resumes_with_a_new_token(user):
    before = user.run(toolchains={"a": {"env": {"HF_TOKEN": "hush-first"}}})
    assert user.run("--resume", toolchains={"a": {"env": {"HF_TOKEN": "hush-second"}}}) == before


def test_an_audit_hides_them_too(user):
    out = user("audit", "--json=-", "--", "sleep", "0.6", env=ENV).stdout
    assert json.loads(out)["software"]["variables"]["NCCL_AUTH_TOKEN"] == "(hidden)"
