"""Refusing JAX in a process that was forked after JAX had started, where it would hang."""

import os
import sys

from genesift.errors import InputError

_inherited_jax = False


def require_usable_jax() -> None:
    """Raise an `InputError` if JAX's threads stayed behind in a parent process."""
    if _inherited_jax:
        raise InputError(
            "networks cannot run in a process that was forked after JAX had started. Start the "
            "workers with multiprocessing.get_context('spawn') or 'forkserver', or use threads"
        )


def _after_fork() -> None:
    global _inherited_jax
    # Not through `backends_are_initialized`, whose lock a thread of the parent may have held.
    _inherited_jax = bool(getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
