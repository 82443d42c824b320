"""The two real studies as a user runs them: stage times, peak memory and every model's J."""

from collections.abc import Iterator

from bench.harness import Measurement, Options, python_process
from genesift.sweep.results import read_summary


def run(options: Options) -> Iterator[Measurement]:
    for name in (
        ["demo"] if options.quick or options.data is None else ["normal-tissues", "cancers"]
    ):
        out = options.scratch.parent / name
        job = ["demo"] if name == "demo" else ["run", name, "--data", options.data / "genes"]
        note = "resumed, so the times mean nothing" if out.exists() else ""
        seconds, peak = python_process(
            "-m", "genesift", *job, "--device", options.device, "--out", out
        )
        summary = read_summary(out)
        stages = {f"{stage} s": time for stage, time in summary["seconds"].items()}
        scores = {f"{model} J": entry["estimate"] for model, entry in summary["models"].items()}
        yield Measurement(name, seconds, figures={"peak GB": peak, **stages, **scores}, note=note)
