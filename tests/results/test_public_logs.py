"""Other people's logs, which stay out of this repository. public_logs.tsv says where they are.

To run these, put each at $CNNBENCH_PUBLIC/REPOSITORY/PATH, as a clone from GitHub has it.
"""

import csv
import os
from pathlib import Path

import pytest
from importing import import_file

with open(Path(__file__).with_name("public_logs.tsv")) as table:
    LOGS = list(csv.DictReader(table, delimiter="\t"))


@pytest.mark.skipif("CNNBENCH_PUBLIC" not in os.environ, reason="the public logs are absent")
@pytest.mark.parametrize("log", LOGS, ids=lambda log: log["repository"])
def test_each_run_has_its_model_and_its_total(user, log):
    rows = import_file(user, Path(os.environ["CNNBENCH_PUBLIC"], log["repository"], log["path"]))
    assert " ".join(f"{row['model']}={float(row['rate'])}" for row in rows) == log["runs"]
