"""Checks on the classifiers' settings, each named by its keyword."""

from numbers import Integral, Real

from genesift.errors import InputError


def require_count(**settings: object) -> None:
    """Whole numbers of at least 1."""
    for name, value in settings.items():
        if not isinstance(value, Integral) or int(value) < 1:
            raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")


def require_strength(**settings: object) -> None:
    """Penalties and costs, within the range that float32 arithmetic can follow."""
    for name, value in settings.items():
        if not isinstance(value, Real) or not 1e-6 <= float(value) <= 1e6:
            raise InputError(f"{name} must be a number from 1e-6 to 1e6, not {value!r}")
