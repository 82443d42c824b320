"""A `Dataset` from what a caller holds in memory."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import as_matrix, from_device
from genesift.data.columns import split_table
from genesift.data.dataset import Dataset, among
from genesift.data.draft import Draft
from genesift.data.expression import drop_unusable_genes
from genesift.data.interpreting import NO_GROUPS, Roles, clean_label, interpret
from genesift.data.labels import column_at, read_classes
from genesift.errors import InputError, listing
from genesift.io.names import ID_NAME
from genesift.options.data import Features, Meaning


def as_dataset(
    X: Any,
    y: Any = None,
    *,
    names: Any = None,
    groups: Any = None,
    scale: str = "auto",
    keep: Any = (),
    always: Sequence[Any] = (),
    notes: Mapping[str, Any] | None = None,
) -> Dataset:
    """Interpret labelled data as a file's would be.

    Parameters
    ----------
    X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_samples, n_features)
        On the host or the GPU. NaN is a gap.
    y : array-like of shape (n_samples,) or str, optional
        The classes, or the name of their column. A pandas object is paired with the rows of `X`
        by name. Rows with no class are left out.
    names : sequence of length n_features, optional
        The features' names, for a matrix that has none.
    groups : array-like of shape (n_samples,) or str, optional
        Each row's group, the name of their column, or "none". By default they are found.
    scale : {"auto", "counts", "linear", "log", "none"}
        What the values are.
    keep, always : sequence
        Columns that are features whatever they look like; text becomes indicators.
    notes : mapping of str to array-like of shape (n_samples,), optional
        What `encode` notes of each gene, such as its `degree`. They mark the rows as genes.

    Returns
    -------
    Dataset
    """
    keep = [*Features.of({"keep": keep}).keep, *always]
    if isinstance(X, Dataset):
        keep = [name for name in keep if not set(X.made_from([name])) <= set(X.kept)]
        is_same = X.label is not None and (y is None or (isinstance(y, str) and y == X.label))
        if is_same and scale in ("auto", X.scale) and names is None and not (keep or notes):
            if groups is None:
                return X
            if isinstance(groups, str) and groups.lower() == NO_GROUPS:
                return replace(X, groups=None)
        y, scale = X.label if y is None else y, X.scale if scale == "auto" else scale
        keep = [*X.kept, *keep]
    X, y = from_device(X), from_device(y)
    known = getattr(X, "columns", None) if names is None else pd.Index(names)
    keep = keep if known is None else [column_at(column, known) for column in keep]
    meaning = Meaning.of(
        {
            "label": y if isinstance(y, str) else None,
            "groups": groups if groups is None or isinstance(groups, str) else NO_GROUPS,
            "scale": scale,
            "keep": tuple(map(str, keep)),
        }
    )
    has_column = y is None or isinstance(y, str)
    draft, roles = _draft(X, names, meaning, labelled=has_column)
    columns = draft.names if draft.table_columns is None else draft.table_columns
    # A matrix has no row names, and a pandas object can then be paired only by position.
    rows = draft.samples.index
    named = rows if isinstance(X, pd.DataFrame | Dataset) or hasattr(X, "obs") else len(rows)
    if has_column and roles.label is not None:
        clean_label(draft, roles.label)
    elif not has_column:
        roles = replace(roles, label=_attach(draft, "label", _as_given(y, named)))
    if not (groups is None or isinstance(groups, str)):
        roles = replace(roles, groups=_attach(draft, "groups", paired(groups, named, "group")))
    for name, column in (notes or {}).items():
        draft.samples = draft.samples.assign(**{name: paired(column, named, name)})

    is_genes = X.record if isinstance(X, Dataset) else "genesift" in getattr(X, "uns", ())
    encoded = bool(is_genes or notes)
    data = interpret(draft, roles, meaning, training=True, encoded=encoded)
    if isinstance(X, Dataset):
        return _with_history(data, X, keeps_groups=groups is None)
    if has_column or draft.positions.min() < 0:
        return data
    return replace(data, positions=draft.positions, columns=columns)


def as_new_rows(X: Any) -> Dataset:
    """Data to predict from: every row is kept, and no label is needed."""
    if isinstance(X, Dataset):
        return X
    meaning = Meaning(scale="none")
    draft, roles = _draft(from_device(X), None, meaning, labelled=False, strict=False)
    return interpret(draft, roles, meaning, training=False)


def from_expression(
    expression: Any, samples: Any, meaning: Meaning, *, training: bool = True
) -> Dataset:
    """Interpret a table of genes × samples.

    Parameters
    ----------
    expression : Dataset, or data frame of shape (n_genes, n_samples)
        The genes are its index or, in a frame that has none, its first column.
    samples : data frame or None
        Names the samples in its index or in a column. A `Dataset` has its own.
    meaning : Meaning
    training : bool
        False for rows to predict from.

    Returns
    -------
    Dataset
    """
    from genesift.io.expression.samples import match_samples

    if isinstance(expression, Dataset):
        if samples is not None:
            raise InputError("a Dataset has its own samples; pass their table to genesift.read")
        if not training:
            return expression
        return as_dataset(
            expression, meaning.label, groups=meaning.groups, scale=meaning.scale, keep=meaning.keep
        )
    expression = from_device(expression)
    if not isinstance(expression, pd.DataFrame) or expression.empty:
        raise InputError("expected a data frame of genes × samples")
    if isinstance(expression.index, pd.RangeIndex) and expression.dtypes.iloc[0].kind == "O":
        expression = expression.set_index(expression.columns[0])
    if text := expression.select_dtypes(exclude="number").columns.tolist():
        raise InputError(f"column {listing(text)} holds no numbers; genes belong in the index")
    rows = pd.DataFrame(index=expression.columns)
    if samples is not None:
        rows = match_samples(from_device(samples), expression.columns)
    values = np.array(expression.to_numpy(np.float64, na_value=np.nan).T, order="C")
    ids = pd.Index(expression.index.astype(object).fillna("").astype(str), name="gene")
    draft = Draft.of(values, pd.DataFrame(index=ids), rows)
    drop_unusable_genes(draft)
    roles = Roles.among(rows.columns, meaning, labelled=None, genes=draft.names)
    if roles.label is not None:
        clean_label(draft, roles.label, described=True)
    return interpret(draft, roles, meaning, training=training)


def _draft(
    X: Any, names: Any, meaning: Meaning, *, labelled: bool, strict: bool = True
) -> tuple[Draft, Roles]:
    def roles_among(columns: pd.Index) -> Roles:
        roles = Roles.among(columns, meaning, labelled=labelled)
        return roles if labelled else replace(roles, label=None)

    if isinstance(X, pd.DataFrame):
        if 0 in X.shape:
            raise InputError(f"expected rows × features, but the shape is {X.shape}")
        X = X if names is None else X.set_axis(_named(names, X.columns), axis=1)
        roles = roles_among(X.columns)
        return split_table(
            _with_numbers(X, roles.taken), roles.taken, roles.keep, strict=strict
        ), roles
    if isinstance(X, Dataset):
        values, features, samples = X.values, X.features, X.samples
    elif hasattr(X, "obs"):
        values, features, samples = as_matrix(X.X, gaps=True)[0], X.var, X.obs
    else:
        values, columns = as_matrix(X, gaps=True)
        features, samples = pd.DataFrame(index=columns), pd.DataFrame(index=range(values.shape[0]))
    features = features.set_axis(_named(features.index if names is None else names, features.index))
    # Kept numbers stand among both the features and the samples.
    samples = samples.drop(columns=samples.columns.intersection(features.index))
    has_notes = not samples.columns.empty
    columns = samples.columns.append(features.index) if has_notes else features.index
    return Draft.of(values, features, samples), roles_among(columns)


def _with_numbers(frame: pd.DataFrame, others: list[Any]) -> pd.DataFrame:
    """Convert the columns of objects or text that hold nothing but numbers, as a reader would."""
    frame = frame.copy(deep=False)
    for place, (name, kind) in enumerate(zip(frame.columns, frame.dtypes, strict=True)):
        if kind.kind == "O" and name not in others and not ID_NAME.fullmatch(str(name)):
            with suppress(ValueError, TypeError):
                frame.isetitem(place, pd.to_numeric(frame.iloc[:, place].astype(object)))
    return frame


def _named(names: Any, columns: pd.Index) -> pd.Index:
    names = pd.Index(names)
    if len(names) != len(columns):
        raise InputError(f"expected {len(columns):,} feature names, not {len(names):,}")
    if names.has_duplicates:
        raise InputError(f"repeated feature names: {listing(names[names.duplicated()].unique())}")
    return names


def _attach(draft: Draft, name: str, column: np.ndarray) -> str:
    """Add a column to the samples, under a name that no other has."""
    while name in draft.samples.columns or name in draft.names:
        name += "_"
    draft.samples = draft.samples.copy(deep=False)
    draft.samples[name] = pd.Series(column, draft.samples.index, column.dtype)
    return name


def _as_given(y: Any, rows: pd.Index | int) -> np.ndarray:
    """The caller's classes, in their own type unless some are blank or differ only by spaces."""
    given = paired(y, rows, "label")
    classes = read_classes(pd.Series(given, name="y"))
    if classes.nunique() == len(pd.unique(given[pd.notna(given)])):
        return given
    return classes.to_numpy(object, na_value=None)


def paired(column: Any, rows: pd.Index | int, kind: str) -> np.ndarray:
    """One value for each of `rows`: by name where both sides have names, else by position."""
    is_pandas = isinstance(column, pd.Series | pd.DataFrame)
    if is_pandas and not isinstance(rows, int) and not column.index.equals(rows):
        if column.index.is_unique and rows.isin(column.index).all():
            column = column.reindex(rows)
        elif not (_is_numbered(column.index) or _is_numbered(rows)):
            lacking = rows[~rows.isin(column.index)]
            repeated = column.index[column.index.duplicated()]
            fault = f"lack {listing(lacking)}" if len(lacking) else f"repeat {listing(repeated)}"
            raise InputError(
                f"the {kind}s are paired with the rows of X by name, but their names {fault}; "
                "pass an array to pair them by position"
            )
    values = np.asarray(from_device(column))
    n_rows = rows if isinstance(rows, int) else len(rows)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"expected one {kind} for each of {n_rows} rows, not shape {values.shape}")
    return values.ravel()


def _is_numbered(index: pd.Index) -> bool:
    """Whether an index is the one that pandas gives to rows that have no names."""
    return index.equals(pd.RangeIndex(len(index)))


def _with_history(data: Dataset, earlier: Dataset, *, keeps_groups: bool) -> Dataset:
    """A `Dataset` that was interpreted again, with what was known about it before."""
    is_same = data.label == earlier.label and len(data.samples) == len(earlier.samples)
    return replace(
        data,
        groups=earlier.groups if keeps_groups and is_same else data.groups,
        left_out=pd.concat([earlier.left_out, data.left_out]).drop(
            [*data.kept, data.label, *(name for name, _ in data.indicators.values())],
            errors="ignore",
        ),
        rows_left_out=earlier.rows_left_out | data.rows_left_out,
        indicators=earlier.indicators | data.indicators,
        positive=earlier.positive if is_same else None,
        files=earlier.files,
        record=earlier.record,
        network=among(earlier.network, data.row_positions),
    )
