"""Folders of results with chosen rates, made from one cell of the shipped example."""

import datetime
import json
import math
import statistics
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "results/example/cells/alexnet-CPUx2-native/result.json"
T95 = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


def cell(rates, host_facts=None, engine_facts=None, **fields):
    """One rate is a single run, and a list holds those of the repeats."""
    result = json.loads(EXAMPLE.read_text())
    rates = rates if isinstance(rates, list) else [rates]
    rate, spread = statistics.geometric_mean(rates), 1.01
    if len(rates) > 1:
        error = statistics.stdev(map(math.log, rates)) / math.sqrt(len(rates))
        spread = math.exp(T95[len(rates) - 1] * error)
        result["degrees_of_freedom"] = len(rates) - 1
    result.update(images_per_second=rate, rates=rates, repeats=len(rates), warnings=[], rounds=[])
    result.update(ci_low=rate / spread, ci_high=rate * spread, **fields)
    result["runs"][0]["provenance"]["host"].update(host_facts or {})
    result["runs"][0]["provenance"]["engine"].update(engine_facts or {})
    return result


def write(folder, *cells):
    for number, result in enumerate(cells):
        path = folder / f"cells/cell{number}/result.json"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({**result, "position": {**result["position"], "cell": number}}))
    return folder


def night(number):
    return str(datetime.date(2026, 1, 1) + datetime.timedelta(number))


def write_nights(folder, *series):
    """Each series is a list of cells, one for each night."""
    for number, cells in enumerate(zip(*series, strict=True)):
        date = night(number) + "T02:00:00Z"
        write(folder / night(number), *({**own, "date": date} for own in cells))
