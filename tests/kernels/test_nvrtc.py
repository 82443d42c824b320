"""Every CUDA file must compile for real cards. NVRTC needs no driver."""

import re
from pathlib import Path

import pytest

import genesift_kernels
from bench import hardware
from genesift_kernels.cuda import COMPILER_OPTIONS, signatures

nvrtc = pytest.importorskip("cuda.bindings.nvrtc")

SOURCES = [*sorted(Path(genesift_kernels.__file__).parent.rglob("*.cu")), hardware.SOURCE]


def compiler_report(source, architecture):
    added_by_cupy = "-ftz=true", f"-arch={architecture}", "--device-as-default-execution-space"
    options = [*COMPILER_OPTIONS, *added_by_cupy, "--ptxas-options=-v"]
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(program)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
    return log.decode()


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_kernels_compile_without_warnings_or_register_spills(path, architecture):
    source = path.read_text(encoding="utf-8")
    report = compiler_report(source, architecture)
    print(report)
    assert set(re.findall(r"entry function '(\w+)'", report)) == set(signatures(source))
    assert set(re.findall(r"(\d+) bytes spill", report)) == {"0"}
    assert "warning" not in report
