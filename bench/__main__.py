"""Check and time each stage of genesift on this machine, beside the peers that are installed."""

import argparse
import os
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
    parser.add_argument(
        "--baseline", type=Path, metavar="PYTHON", help="of an environment with an earlier release"
    )
    parser.add_argument("--quick", action="store_true", help="small generated inputs")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--acceptance",
        action="store_true",
        help="a GPU's parity tests and timings; NAMEs are parts of under 8 minutes each: parity, "
        "study, kernels, grid, classifiers. --device cpu tries them on small inputs",
    )
    mode.add_argument(
        "--rehearse",
        action="store_true",
        help="take the GPU's path with no card, and count what a card would be asked to do",
    )
    given = parser.parse_args()
    if (given.acceptance or given.rehearse) and given.data:
        parser.error("--acceptance and --rehearse generate their inputs, so --data is not read")
    if given.rehearse and (given.names or given.device != "auto"):
        parser.error("--rehearse takes no NAME and no --device")
    if given.quick and given.data:
        parser.error("--quick generates its inputs, so --data would not be read")
    if given.baseline and not given.baseline.is_file():
        parser.error(f"{given.baseline}: no such program")
    try:
        for name in given.names:
            if given.acceptance:
                require_choice("part", name, import_module("bench.acceptance").PARTS)
            else:
                require_choice("benchmark", name, NAMES)
        for part in ("genes", "tables", "expression") if given.data else ():
            if not (given.data / part).is_dir():
                raise InputError(f"{given.data}: has no folder {part!r}")
        needs_gpu = given.acceptance and given.device == "auto"
        device = resolve_device("gpu" if needs_gpu else given.device)
        given.out.mkdir(parents=True, exist_ok=True)
    except (InputError, OSError) as error:
        parser.error(str(error))

    # Compiling is part of a first call, for our networks as for their peers.
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"
    quick = given.quick or (given.acceptance and device == "cpu")
    with TemporaryDirectory(prefix=".scratch-", dir=given.out) as scratch:
        options = Options(given.data, Path(scratch).resolve(), device, quick, given.baseline)
        if given.acceptance:
            return import_module("bench.acceptance").accept(options, given.out, given.names)
        if given.rehearse:
            return import_module("bench.rehearsal.counts").rehearse(options, given.out)
        suite = Suite(options, given.out)
        for name in given.names or NAMES:
            for case in import_module(f"bench.stages.{name}").cases(options):
                suite.run(name, case)
        return suite.finish()


if __name__ == "__main__":
    sys.exit(main())
