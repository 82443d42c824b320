"""The models by name. Each is imported only when it is used."""

from dataclasses import fields
from typing import Any

from genesift.errors import InputError, require_choice
from genesift.imports import imported, importing
from genesift.models.base import Model
from genesift.options.base import checked

_HOMES = {
    "lstm": "neural.lstm.Lstm",
    "mlp": "neural.mlp.Mlp",
    "forest": "forest.Forest",
    "tree": "tree.Tree",
    "knn": "knn.Knn",
    "svm": "svm.Svm",
    "logistic": "logistic.Logistic",
    "bayes": "bayes.Bayes",
    "cuml-forest": "cuml.CumlForest",
    "cuml-svm": "cuml.CumlSvm",
}
MODEL_NAMES = tuple(_HOMES)


def model_class(name: str) -> type[Model]:
    """The class of the model with this name."""
    require_choice("model", name, MODEL_NAMES)
    module, _, attribute = _HOMES[name].rpartition(".")
    return getattr(imported(f"genesift.models.{module}"), attribute)


def make_model(name: str, **settings: Any) -> Model:
    """A model with its default settings, except for those given.

    Parameters
    ----------
    name : str
        One of `MODEL_NAMES`.
    **settings
        Fields of its class. An unknown name or a wrong type is an `InputError`.
    """
    kind = model_class(name)
    for setting in settings:
        require_choice(f"{name} setting", setting, (field.name for field in fields(kind)))
    return kind(**{key: checked(kind, key, value) for key, value in settings.items()})


def as_models(models: Any) -> dict[str, Model]:
    """Name and wrap what a caller gave as the models of a sweep.

    Parameters
    ----------
    models : str, Model or scikit-learn classifier, or a list or dictionary of them

    Returns
    -------
    dict of str to Model
        A dictionary keeps its keys. Otherwise a model has its own name, an estimator its class's.
    """
    if isinstance(models, dict):
        named = [(str(name), _as_model(model)[1]) for name, model in models.items()]
    else:
        named = list(map(_as_model, models if isinstance(models, list | tuple) else [models]))
    if not named:
        raise InputError("at least one model is needed")
    for name, model in named:
        if dict(named)[name] != model:
            raise InputError(f"two models are called {name!r}; pass a dictionary to name them")
    return dict(named)


def _as_model(model: Any) -> tuple[str, Model]:
    if isinstance(model, str):
        model = make_model(model)
    if isinstance(model, Model):
        return model.name, model
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"a model must be a name or a classifier, not {model!r}")
    with importing():
        from genesift.models.estimator import Estimator

    return type(model).__name__, Estimator(model)
