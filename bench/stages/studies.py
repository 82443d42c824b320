"""The two real studies, or else the demo, as a user runs them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.harness import Case, Measurement, Options, Verdict, measure_command, require
from genesift.results.summary import read_summary


def cases(options: Options) -> list[Case]:
    names = ["demo", "normal-tissues", "cancers"] if options.data else ["demo"]
    return [partial(_study, name) for name in names]


def _study(name: str, options: Options) -> Iterator[Measurement]:
    out = options.scratch / name
    job = ["demo"] if name == "demo" else ["run", name, "--data", options.data / "genes"]

    def check() -> Verdict:
        summary = read_summary(out)
        lowest, degree = summary["winner"]["interval"][0], summary["baselines"]["degree"]["youden"]
        scores = {f"{model} J": entry["estimate"] for model, entry in summary["models"].items()}
        return Verdict(require(lowest > degree, "the winner beats the baselines"), figures=scores)

    found = measure_command(name, [*job, "--device", options.device], out, check, once=True)
    stages = read_summary(out)["seconds"]
    models = sum(seconds for stage, seconds in stages.items() if stage not in ("label", "encode"))
    figures = {f"{stage} s": seconds for stage, seconds in stages.items()}
    figures["% outside rankings and models"] = 100 * (1 - models / found.seconds)
    yield replace(found, verdict=replace(found.verdict, figures=found.verdict.figures | figures))
