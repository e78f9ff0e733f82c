"""Runs a cnnbench matrix under ReFrame, with a performance variable for each cell.

docs/integrations.md says how to run it, and how to set references.
"""

import csv
import shlex
from pathlib import Path
from xml.etree import ElementTree

import reframe as rfm
import reframe.utility.sanity as sn
import reframe.utility.typecheck as typ
from reframe.core.backends import getlauncher
from reframe.core.builtins import run_after, run_before, sanity_function, variable
from reframe.core.exceptions import SanityError

RESULTS = "results"
OUTCOME = "junit.xml"


@rfm.simple_test
class CnnbenchCheck(rfm.RunOnlyRegressionTest):
    #: The matrix's file. A relative path starts where ReFrame was started.
    matrix = variable(str)
    #: More words for `cnnbench run`, such as `--only=device=gpu`.
    run_options = variable(typ.List[str], value=[])

    descr = "Training rates of a cnnbench matrix"
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    executable = "cnnbench"
    sourcesdir = None
    exclusive_access = True
    keep_files = [RESULTS, OUTCOME]

    @run_after("init")
    def set_arguments(self) -> None:
        words = ["run", str(Path(self.matrix).absolute()), "--out", RESULTS, "--junit", OUTCOME]
        self.executable_opts = [shlex.quote(word) for word in [*words, *self.run_options]]
        # Under --dont-restage, an earlier run's results would be taken for this one's.
        self.prerun_cmds.append(f"rm -rf {RESULTS} {OUTCOME}")

    @run_before("run")
    def start_once(self) -> None:
        """cnnbench starts the ranks of each cell itself."""
        self.job.launcher = getlauncher("local")()

    @sanity_function
    def every_cell_is_ok(self) -> bool:
        outcome = Path(self.stagedir, OUTCOME)
        if not outcome.exists():
            errors = Path(self.stagedir, self.job.stderr).read_text(errors="replace")
            raise SanityError(f"cnnbench ran no cell: {errors.strip()}")
        faults = [
            f"{case.get('name')}: {failure.get('message')}"
            for case in ElementTree.parse(outcome).iter("testcase")
            for failure in case.iter("failure")
        ]
        if faults:
            raise SanityError("; ".join(faults))
        return True

    @run_before("performance")
    def report_each_cell(self) -> None:
        if self.is_dry_run():
            return
        with Path(self.stagedir, RESULTS, "results.csv").open(newline="", encoding="utf-8") as file:
            self.perf_variables = {
                row["cell"]: sn.make_performance_function(sn.defer(float(row["rate"])), row["unit"])
                for row in csv.DictReader(file)
                if row["status"] == "ok"  # as --skip-sanity-check lets others through
            }
