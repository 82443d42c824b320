"""The whole `degnet` and `cnn` studies on generated counts: small, and of the papers' sizes."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

from bench.harness import (
    Case,
    Measurement,
    Options,
    Verdict,
    measure,
    measure_command,
    require,
)
from bench.inputs.counts import count_files, generated_counts
from genesift import Cnn, Degnet, cnn, degnet
from genesift.differential.fold_changes import LIBRARIES
from genesift.results.summary import read_summary

STUDIES = {"cnn": (cnn, Cnn), "degnet": (degnet, Degnet)}
_CLASSES = {"label": "condition"}
_CONTRAST = {"condition": "condition", "reference": "normal"}


def cases(options: Options) -> list[Case]:
    runs = [("cnn", (2_000, 62), _CLASSES | {"repeats": 2})]
    if not options.quick:
        runs += [("cnn", (60_483, 334), _CLASSES | {"repeats": 2})]
    if all(map(find_spec, LIBRARIES)):
        runs += [("degnet", (2_000, 62), _CONTRAST)]
        if not options.quick:
            runs += [("degnet", (20_000, 1_215), _CONTRAST | {"folds": 2, "epochs": 2})]
    return [partial(_study, *run) for run in runs]


def _study(
    name: str, shape: tuple[int, int], settings: dict[str, Any], options: Options
) -> Iterator[Measurement]:
    counts, samples, _ = generated_counts(*shape)
    (function, kind), out = STUDIES[name], options.scratch / f"{name}-results"
    note = ", ".join(f"{key} {value}" for key, value in settings.items() if isinstance(value, int))

    def check(models: dict[str, Any]) -> Verdict:
        claim = require(models[name]["acc"] > 0.85, "held-out accuracy is above 0.85")
        return Verdict(claim, figures={"accuracy": models[name]["acc"]}, note=note)

    case = "{}, {:,} genes × {:,} samples".format(name, *shape)
    job = partial(function, counts, samples, kind(**settings), device=options.device)
    yield measure(case, job, lambda result: check(result.held_out.models), once=True)
    arguments = [name, *count_files(options.scratch, counts, samples), "--device", options.device]
    arguments += [f"--{key}={value}" for key, value in settings.items()]
    yield measure_command(
        case, arguments, out, lambda: check(read_summary(out)["models"]), once=True
    )
