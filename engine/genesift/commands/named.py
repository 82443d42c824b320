"""Models and rankers from their names, and from settings typed as `NAME.KEY=VALUE`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from genesift.commands.settings import build
from genesift.errors import InputError, listing, unknown
from genesift.options.base import from_text, types_of
from genesift.options.ranking import MrmrOptions, RankPlan
from genesift.options.sweep import SweepPlan
from genesift.ranking.base import Ranker
from genesift.ranking.registry import RANKER_NAMES, ranker_class

if TYPE_CHECKING:
    from genesift.models.base import Model

type _Kinds = dict[tuple[str, str], type]
"""The classes in use, by "models" or "rankers" and by name."""


def build_ranker(plan: RankPlan) -> Ranker:
    """The plan's ranker, with its settings."""
    [ranker] = _built(_ranker_kinds([plan.ranker]), plan.settings, plan.mrmr, RANKER_NAMES).values()
    return ranker


def build_sweep(plan: SweepPlan) -> tuple[dict[str, Model], dict[str, Ranker]]:
    """The plan's models and rankers by name. There are no rankers if a ranking is given."""
    from genesift.models.registry import MODEL_NAMES, model_class

    if not plan.models:
        raise InputError("at least one model is needed")
    kinds: _Kinds = {("models", name): model_class(name) for name in plan.models}
    kinds |= _ranker_kinds(() if plan.ranking else plan.rankers or ["mrmr"])
    built = _built(kinds, plan.settings, plan.mrmr, MODEL_NAMES + RANKER_NAMES)
    models, rankers = (
        {name: one for (role, name), one in built.items() if role == wanted}
        for wanted in ("models", "rankers")
    )
    return models, rankers


def _ranker_kinds(names: Iterable[str]) -> _Kinds:
    return {("rankers", name): ranker_class(name) for name in names}


def _built(
    kinds: _Kinds, settings: Mapping[str, Any], flags: MrmrOptions, known: tuple[str, ...]
) -> dict[tuple[str, str], Any]:
    values: dict[tuple[str, str], dict[str, Any]] = {owner: {} for owner in kinds}
    rankers = [owner for owner in kinds if owner[0] == "rankers"]
    for key, value in flags.changed().items():
        if not (takers := [owner for owner in rankers if key in types_of(kinds[owner])]):
            names = listing(name for _, name in rankers)
            raise InputError(f"{key} has no effect, since it is no setting of the ranker {names}")
        for owner in takers:
            values[owner][key] = value
    for setting, value in settings.items():
        owner, key = _owner(setting, kinds, known)
        is_text = isinstance(value, str)
        values[owner][key] = from_text(kinds[owner], key, value) if is_text else value
    return {owner: build(kind, values[owner], owner[1]) for owner, kind in kinds.items()}


def _owner(setting: str, kinds: _Kinds, known: tuple[str, ...]) -> tuple[tuple[str, str], str]:
    """Whose setting this is, and its key. `models.` or `rankers.` may stand before the name."""
    *prefix, key = setting.split(".")
    if not prefix:
        raise InputError(f"expected NAME.KEY=VALUE, like lstm.units=64, not {setting!r}")
    name = prefix[-1]
    if not (owners := [owner for owner in kinds if prefix in ([owner[1]], list(owner))]):
        if name not in known:
            raise InputError(unknown("model or ranker", name, known))
        raise InputError(
            f"there are settings for {name!r}, but it is not among the models or rankers"
        )
    owners = [owner for owner in owners if key in types_of(kinds[owner])] or owners[:1]
    if len(owners) > 1:
        raise InputError(
            f"{setting} could be the model's or the ranker's; "
            f"write models.{setting} or rankers.{setting}"
        )
    return owners[0], key
