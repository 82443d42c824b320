"""Running cases one after another, and keeping their results as JSON and as a table."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench import hardware
from bench.harness import Case, Measurement, Options
from bench.processes import Failure, isolated
from genesift.io.files import replacing

FORMAT = 1
_COLUMNS = "Benchmark", "Case", "Via", "First s", "Warm s", "Peak GB", "Floor", "Peers", "Figures"


class Suite:
    def __init__(self, options: Options, out: Path) -> None:
        self._options, self._out = options, out
        self._rates = {
            device: isolated(hardware.rates, device) for device in sorted({"cpu", options.device})
        }
        self._machine = isolated(hardware.describe, options.device)
        self._rows: list[dict[str, Any]] = []
        self._failures: list[dict[str, str]] = []
        self._lines: list[str] = []
        self._show(", ".join(f"{key} {value}" for key, value in self._machine.items()), "")
        self._show(*(f"- {device}: {rates}" for device, rates in self._rates.items()), "")
        self._show(_line(*_COLUMNS), _line(*["---"] * len(_COLUMNS)))

    def run(self, benchmark: str, case: Case, timeout: float | None = None) -> list[Measurement]:
        """A case that fails gets no time, and does not stop the others."""
        try:
            measurements = isolated(_collect, case, self._options, timeout=timeout)
        except Failure as failure:
            self.fail(benchmark, _name(case), str(failure))
            return []
        for measurement in measurements:
            self._rows.append(self._row(benchmark, measurement))
            self._show(_tabulate(self._rows[-1]))
        self._save()
        return measurements

    def fail(self, benchmark: str, case: str, cause: str) -> None:
        print(cause, file=sys.stderr)
        self._failures.append({"benchmark": benchmark, "case": case, "cause": cause})
        self._show(_line(benchmark, case, *[""] * 6, f"FAILED: {cause.splitlines()[-1]}"))
        self._save()

    def finish(self, *remarks: str) -> int:
        """The exit status."""
        self._show("", *remarks, f"{len(self._rows)} measured, {len(self._failures)} failed.")
        self._save()
        print(f"Results: {self._out / 'results.md'} and results.json")
        return 1 if self._failures else 0

    def _row(self, benchmark: str, measurement: Measurement) -> dict[str, Any]:
        row = {"benchmark": benchmark, **asdict(measurement)}
        row |= row.pop("verdict")
        verdict, seconds = measurement.verdict, measurement.seconds
        floor = sum(self._rates[work.device].floor(work) for work in verdict.work)
        return row | {
            "ratios": {peer: theirs / seconds for peer, theirs in verdict.peers.items()},
            "share_of_floor": floor / seconds if floor and seconds else None,
        }

    def _show(self, *lines: str) -> None:
        self._lines += lines
        print(*lines, sep="\n", flush=True)

    def _save(self) -> None:
        results = {
            "format": FORMAT,
            "machine": self._machine,
            "rates": {device: asdict(rates) for device, rates in self._rates.items()},
            "quick": self._options.quick,
            "real_data": self._options.data is not None,
            "rows": self._rows,
            "failures": self._failures,
        }
        texts = {"json": json.dumps(results, indent=1, default=float), "md": "\n".join(self._lines)}
        for suffix, text in texts.items():
            with replacing(self._out / f"results.{suffix}") as partial:
                partial.write_text(text + "\n", encoding="utf-8")


def _collect(case: Case, options: Options) -> list[Measurement]:
    return list(case(options))


def _name(case: Any) -> str:
    arguments = ", ".join(str(getattr(part, "name", part)) for part in getattr(case, "args", ()))
    return f"{getattr(case, 'func', case).__name__}({arguments})"


def _tabulate(row: dict[str, Any]) -> str:
    share = row["share_of_floor"]
    figures = [f"{name} {_number(value)}" for name, value in row["figures"].items()]
    figures += [f"GPU GB {_number(row['gpu_gb'])}"] if row["gpu_gb"] else []
    figures += [] if row["card_busy"] is None else [f"card busy {row['card_busy']:.0%}"]
    return _line(
        row["benchmark"],
        row["case"],
        row["interface"],
        *(_number(row[key]) for key in ("first_call", "warm", "peak_gb")),
        "" if share is None else f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}",
        "; ".join(f"{peer} {_number(ratio)}×" for peer, ratio in row["ratios"].items()),
        "; ".join(filter(None, [*figures, row["note"]])),
    )


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"
