import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from centre import write_centre
from made_up import cell, write

CLEAN = {
    "requests": [],
    "errors": [],
    "overflow": 0,
    "clipped": [],
    "shrunk": False,
    "violations": [],
}


def look(user, task, **options):
    python = Path(os.environ["CNNBENCH_ENVS"], "browser/bin/python")
    script = Path(__file__).with_name("look_at_page.py")
    address = (user.folder / "site/index.html").as_uri()
    return json.loads(
        subprocess.check_output([python, "-B", script, task, address, json.dumps(options)])
    )


@pytest.mark.parametrize(("width", "colours"), [(380, "light"), (1400, "light"), (1400, "dark")])
def test_the_page_passes_axe_fits_the_screen_and_needs_no_network(user, width, colours):
    user("report", *write_centre(user.folder), "--with-reference", "--out", "site")
    assert look(user, "axe", width=width, colours=colours) == {**CLEAN, "logo": 64}


def test_the_page_of_an_acceptance_test_does_too(user):
    shutil.copytree(user.root / "tests/releases/1e99518/accepted", user.folder / "accepted")
    user("report", "accepted", "--out", "site")
    assert look(user, "axe", width=380) == {**CLEAN, "logo": None}


def test_tables_sort_and_filter_and_are_whole_without_scripts(user):
    rates = {f"net{number}": 5 + number * 37 % 60 for number in range(60)}
    write(
        user.folder / "out",
        cell(1, model="broken", status="failed"),
        *(cell(rate, model=model) for model, rate in rates.items()),
    )
    user("report", "out", "--out", "site")
    whole = {"rows": ["broken", *rates][:50], "all": 61}
    assert look(user, "table", width=1400, scripts=False) == whole
    by_rate = [*sorted(rates, key=rates.get, reverse=True), "broken"]
    assert look(user, "table", width=1400) == {**whole, "sorted": by_rate, "filtered": ["net7"]}
