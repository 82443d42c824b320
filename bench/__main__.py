"""Check and time each stage of genesift on this machine, beside the peers that are installed."""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.harness import Options
from bench.stages import NAMES
from bench.suite import Suite
from genesift.device import resolve_device
from genesift.errors import InputError, require_choice


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(NAMES)}")
    parser.add_argument("--data", type=Path, help="folder of real data; else it is generated")
    parser.add_argument("--device", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument("--out", type=Path, default=Path("bench-results"), metavar="DIR")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="small generated inputs")
    mode.add_argument(
        "--acceptance",
        action="store_true",
        help="a GPU's parity tests, then its timings, in 8 minutes; --device cpu rehearses them",
    )
    given = parser.parse_args()
    if given.acceptance and (given.names or given.data):
        parser.error("--acceptance chooses its own benchmarks, and generates their inputs")
    if given.quick and given.data:
        parser.error("--quick generates its inputs, so --data would not be read")
    try:
        for name in given.names:
            require_choice("benchmark", name, NAMES)
        for part in ("genes", "tables", "expression") if given.data else ():
            if not (given.data / part).is_dir():
                raise InputError(f"{given.data}: has no folder {part!r}")
        needs_gpu = given.acceptance and given.device == "auto"
        device = resolve_device("gpu" if needs_gpu else given.device)
        given.out.mkdir(parents=True, exist_ok=True)
    except (InputError, OSError) as error:
        parser.error(str(error))

    quick = given.quick or (given.acceptance and device == "cpu")
    with TemporaryDirectory(prefix=".scratch-", dir=given.out) as scratch:
        options = Options(given.data, Path(scratch).resolve(), device, quick)
        if given.acceptance:
            from bench.acceptance import accept

            return accept(options, given.out)
        suite = Suite(options, given.out)
        for name in given.names or NAMES:
            for case in import_module(f"bench.stages.{name}").cases(options):
                suite.run(name, case)
        return suite.finish()


if __name__ == "__main__":
    sys.exit(main())
