"""Run benchmarks: `python -m bench [NAME ...]`. Each is a module here with a `run` generator."""

import argparse
import json
import os
import platform
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from bench.harness import Measurement, Options
from genesift.device import resolve_device

NAMES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if "\ndef run(" in path.read_text()
)


def describe(row: Measurement) -> str:
    parts = [] if row.seconds is None else [f"{row.seconds:.3g} s"]
    if row.first_call is not None:
        parts.append(f"first call {row.first_call:.3g} s")
    for peer, seconds in row.peers.items():
        ratio = f" ({seconds / row.seconds:,.1f}×)" if row.seconds else ""
        parts.append(f"{peer} {seconds:,.2f} s{ratio}")
    parts += [f"{name} {value:.4g}" for name, value in row.figures.items()]
    return f"{row.case} | {'; '.join(parts)} | {row.note}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(NAMES)}")
    parser.add_argument("--data", type=Path, help="folder of real data; else it is generated")
    parser.add_argument("--device", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument("--quick", action="store_true", help="small inputs")
    parser.add_argument("--out", type=Path, default=Path("bench-results"))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"unknown benchmark {sorted(unknown)}; choose from {NAMES}")

    device = resolve_device(arguments.device)
    options = Options(arguments.data, arguments.out / "inputs", device, arguments.quick)
    options.scratch.mkdir(parents=True, exist_ok=True)
    machine = {"platform": platform.platform(), "cores": os.cpu_count(), "device": device}
    for name in arguments.names or NAMES:
        rows = []
        for row in import_module(f"bench.{name}").run(options):
            print(f"| {name} | {describe(row)} |", flush=True)
            rows.append(asdict(row))
        report = {"format": 1, "machine": machine, "quick": options.quick, "rows": rows}
        (arguments.out / f"{name}.json").write_text(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
