"""A digest of the caller's estimator that changes with its settings and with its code."""

import copyreg
import dis
import hashlib
import pickle
import site
import sys
import sysconfig
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

_BOOKKEEPING = {
    *("_abc_impl", "__dict__", "__weakref__", "__slotnames__", "__firstlineno__"),
    *("__annotate_func__", "__annotations_cache__"),
}
"""What Python keeps in a class for itself."""


def code_digest(value: Any) -> str | None:
    """A hash of `value` that is the same in every process.

    An installed library's code counts by its name and version. Any other function or class counts
    by its instructions, and by all that those refer to.

    Returns
    -------
    str or None
        None if some of the code or state cannot be read.
    """
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update)).dump(value)
    except Exception:  # An object's own `__reduce__` can raise anything.
        return None
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Writes code out in full, where a pickle would only name it. Nothing reads this back."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # Whether two equal values are one object must not matter.
        self._seen: dict[Any, int] = {}

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, set | frozenset):
            return "set", sorted(part, key=repr)
        if isinstance(part, staticmethod | classmethod):
            return type(part), part.__func__
        if isinstance(part, property):
            return property, part.fget, part.fset
        if isinstance(part, cached_property):
            return cached_property, part.func
        if isinstance(part, CodeType):
            return _instructions(part)
        if isinstance(part, ModuleType):
            return part.__name__, _version(part.__name__)
        if isinstance(part, FunctionType | type):
            return self._definition(part)
        if isinstance(part, MappingProxyType):
            return dict(part)
        if callable(part):
            reducer = copyreg.dispatch_table.get(type(part))
            # Compiled or wrapped code, which reduces to its name alone.
            if isinstance(name := reducer(part) if reducer else part.__reduce_ex__(4), str):
                return name, _version(pickle.whichmodule(part, name))  # type: ignore[attr-defined]
        return None

    def _definition(self, part: Any) -> Any:
        home = sys.modules.get(part.__module__)
        # A closure that a library made may hold the caller's functions.
        if _is_installed(part.__module__) and (
            "<" not in part.__qualname__
            and (isinstance(part, type) or getattr(home, part.__name__, part) is part)
        ):
            return part.__module__, part.__qualname__, _version(part.__module__)
        if part in self._seen:
            return self._seen[part]
        self._seen[part] = len(self._seen)
        if isinstance(part, type):
            members = {name: v for name, v in vars(part).items() if name not in _BOOKKEEPING}
            return part.__name__, type(part), part.__bases__, members
        used = {name: part.__globals__.get(name) for name in _globals_read(part.__code__)}
        cells = [cell.cell_contents for cell in part.__closure__ or ()]
        return part.__code__, part.__defaults__, part.__kwdefaults__, cells, used, vars(part)


def _instructions(code: CodeType) -> tuple[Any, ...]:
    imported = (step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME")
    names = code.co_names, code.co_varnames, code.co_argcount, code.co_flags
    versions = list(map(_version, imported))
    return sys.version, code.co_code, code.co_exceptiontable, code.co_consts, names, versions


def _globals_read(code: CodeType) -> list[str]:
    steps = dis.get_instructions(code)
    names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return names + [name for constant in inner for name in _globals_read(constant)]


def _version(module: str) -> str:
    if not _is_installed(module):
        raise pickle.PicklingError(f"{module} can change without a new version")
    return str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))


def _is_installed(module: str | None) -> bool:
    """Whether it is part of Python, of genesift, or of a package that is not edited in place."""
    top = (module or "").partition(".")[0]
    if top in ("genesift", "genesift_kernels", *sys.builtin_module_names):
        return True
    file = getattr(sys.modules.get(top), "__file__", None)
    if file is None or top == "__main__":
        return False
    has_version = top in sys.stdlib_module_names or hasattr(sys.modules[top], "__version__")
    return has_version and any(map(Path(file).is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[str]:
    return [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
