"""The type of a summary. Its values are JSON's own, and docs/results.md says what they mean."""

from typing import Any, Literal, Required, TypedDict

Interval = list[float]
"""The two ends of a 95% interval."""


class Input(TypedDict):
    """A file that was read."""

    file: str
    sha256: str


class Estimated(TypedDict):
    """A score that is corrected for the choices that led to it."""

    estimate: float
    interval: Interval


class Metrics(TypedDict, total=False):
    """Scores of held-out predictions. On a cohort of one class, those that need two are None."""

    sn: float
    sp: float
    acc: float
    mcc: float
    youden: float
    auc: float
    f1: float
    precision: float
    macro_f1: float
    weighted_f1: float
    recall: dict[str, float]
    average_precision: float
    custom: float
    balanced_acc: float


class ModelEntry(Metrics, total=False):
    """One model's metrics, and what its study adds to them."""

    # A sweep or a panel:
    estimate: float
    interval: Interval
    saved: bool
    ranker: str
    best_size: int
    compact_size: int
    standard_error: float
    # A validation:
    correct: int
    size: int
    intervals: dict[str, Any]
    above_chance: bool | None
    training: dict[str, Any]
    # The heatmap study:
    split_mean: dict[str, float]
    split_sd: dict[str, float]


class Winner(Estimated):
    """A sweep's best candidate."""

    model: str
    ranker: str
    best_size: int


class CovariatesEntry(Estimated):
    """The features of `always` by themselves, and the winner's gain over them."""

    features: list[str]
    model: str
    gain: float
    gain_interval: Interval


class PanelEntry(Estimated):
    """The chosen panel. `table` and `stand_ins` hold the rows of the files of those names."""

    ranker: str
    model: str
    size: int
    features: list[str]
    metric: str
    chance: float
    above_chance: bool
    gain: Estimated | None
    table: list[dict[str, Any]]
    stand_ins: list[dict[str, Any]]


class Summary(TypedDict, total=False):
    """The content of `summary.json`. Which of the optional keys it has depends on `study`."""

    format: Required[int]
    study: Required[Literal["sweep", "panel", "validation", "degnet", "cnn"]]
    models: Required[dict[str, ModelEntry]]
    data: Required[dict[str, Any]]
    settings: Required[dict[str, Any]]
    inputs: Required[dict[str, Input]]
    versions: Required[dict[str, str]]
    device: Required[dict[str, str] | str]
    notices: list[str]
    files: list[str]
    positive: Any
    # From a config, or the demo:
    title: str
    class_names: dict[str, str]
    generated: bool
    planted: list[str]
    # A sweep or a panel:
    identity: str
    encoding: dict[str, Any] | None
    baselines: dict[str, Metrics]
    families: dict[str, Any] | None
    seconds: dict[str, float]
    winner: Winner
    covariates: CovariatesEntry | None
    candidates: dict[str, Any]
    stability_top: int | None
    panel: PanelEntry
    best: dict[str, Any]
    # A validation:
    training: dict[str, Any]
    metric: str
    chance: float | None
    # DEGnet:
    design: dict[str, Any]
    tools: dict[str, str]
    tested_on: str
    tested_genes: int
    width: int
    lists: dict[str, int]
    # The heatmap study:
    splits: int
