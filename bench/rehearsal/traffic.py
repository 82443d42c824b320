"""The memory traffic of a compiled program's loop, read from XLA's optimised text."""

import re
from math import prod
from typing import NamedTuple

_COMPUTATION = re.compile(r"^(?:ENTRY )?%(\S+) .*\{\n((?:  .*\n)*)\}", re.MULTILINE)
_INSTRUCTION = re.compile(r"%(\S+) = (.*?) ([a-z][\w-]*)\((.*?)\)(.*)")
_ARRAY = re.compile(r"(?:pred|[a-z]+(\d+))\[([\d,]*)\]")
_FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "while"}
_READS_A_PART = {"gather", "dynamic-slice", "slice"}


class _Instruction(NamedTuple):
    n_bytes: int
    operation: str
    inside: str
    """The text between its brackets."""
    attributes: str

    @property
    def operands(self) -> list[str]:
        return re.findall(r"%([\w.-]+)", self.inside)


type _Computation = dict[str, _Instruction]


def loop_bytes(text: str) -> int:
    """The bytes that the kernels of one turn of the heaviest loop read and write.

    Each kernel reads its operands and writes its results once; caches count for nothing.
    """
    program = {name: _parsed(body) for name, body in _COMPUTATION.findall(text)}
    bodies = [program[name] for name in re.findall(r"body=%([\w.-]+)", text)]
    return max(sum(_moved(kernel, body, program) for kernel in body.values()) for body in bodies)


def _parsed(body: str) -> _Computation:
    return {
        name: _Instruction(_size(shape), *rest) for name, shape, *rest in _INSTRUCTION.findall(body)
    }


def _size(shape: str) -> int:
    return sum(
        int(bits or 8) // 8 * prod(map(int, re.findall(r"\d+", extents)))
        for bits, extents in _ARRAY.findall(shape)
    )


def _moved(kernel: _Instruction, body: _Computation, program: dict[str, _Computation]) -> int:
    if kernel.operation in _FREE:
        return 0
    if called := re.search(r"calls=%([\w.-]+)", kernel.attributes):
        fused = program[called[1]]
        parameters = (name for name, step in fused.items() if step.operation == "parameter")
        return kernel.n_bytes + sum(_read(name, fused) for name in parameters)
    return kernel.n_bytes + sum(body[name].n_bytes for name in kernel.operands)


def _read(name: str, fused: _Computation) -> int:
    """All of an array, unless the kernel only takes rows or slices from it."""
    whole, parts = fused[name].n_bytes, []
    for user, step in fused.items():
        if name in step.operands:
            if step.operation == "bitcast":
                parts.append(_read(user, fused))
            else:
                is_part = step.operation in _READS_A_PART and step.operands[0] == name
                parts.append(step.n_bytes if is_part else whole)
    return min(whole, sum(parts) or whole)
