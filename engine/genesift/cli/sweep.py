"""The `sweep` and `predict` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from genesift.cli.answer import print_answer
from genesift.cli.app import (
    DeviceOption,
    GroupsOption,
    LabelOption,
    OutFile,
    OutFolder,
    OverwriteOption,
    SeedOption,
    TableArgument,
    app,
)
from genesift.cli.compute import with_compute
from genesift.cli.console import working
from genesift.cli.groups import option_group
from genesift.cli.layout import with_layout
from genesift.cli.rank import with_ranker
from genesift.errors import InputError

if TYPE_CHECKING:
    from genesift.io.frames import Layout
    from genesift.ranking.mrmr import Mrmr
    from genesift.sweep.compute import Compute
    from genesift.sweep.settings import Search


def _search(
    protocol: Annotated[
        Literal["honest", "paper"],
        typer.Option(help="Rank inside each training fold, or once on all rows."),
    ] = "honest",
    independent_ranking: Annotated[
        bool, typer.Option("--independent-ranking", help="The ranking file came from other data.")
    ] = False,
    metric: Annotated[
        Literal["youden", "acc", "mcc", "f1", "macro_f1", "weighted_f1"],
        typer.Option(help="What chooses the best size."),
    ] = "youden",
    balance: Annotated[
        Literal["auto", "model", "smote", "none"],
        typer.Option(help="Correction for unequal classes; auto is model for youden, else none."),
    ] = "auto",
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="[default: 1 or true, else the rarer]")
    ] = None,
    step: Annotated[
        int | None, typer.Option(metavar="N", help="Try every Nth size, then refine.")
    ] = None,
    sizes: Annotated[
        str | None, typer.Option(metavar="10,20", help="Try exactly these sizes.")
    ] = None,
    max_size: Annotated[
        int | None, typer.Option(metavar="K", help="Rank and try the top K features only.")
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="Cross-validation folds.")] = 10,
    repeats: Annotated[int, typer.Option(metavar="N", help="Repeats, each with new folds.")] = 1,
    seed: SeedOption = 0,
) -> "Search":
    from genesift.sweep.settings import Search

    try:
        listed = None if sizes is None else tuple(map(int, sizes.split(",")))
    except ValueError:
        raise InputError(f"--sizes takes whole numbers, like 10,20, not {sizes!r}") from None
    return Search(
        protocol=protocol,
        independent_ranking=independent_ranking,
        metric=metric,
        balance=balance,
        positive=positive,
        step=step,
        sizes=listed,
        max_size=max_size,
        folds=folds,
        repeats=repeats,
        seed=seed,
    )


@app.command(epilog="Example: genesift sweep table.csv --model forest --model lstm --out results")
@with_layout
@with_compute
@option_group("search", _search)
@with_ranker
def sweep(
    table: TableArgument,
    *,
    model: Annotated[
        list[str],
        typer.Option(
            metavar="NAME",
            help="lstm, mlp, forest, tree, knn, svm, logistic, bayes, cuml-forest or cuml-svm; "
            "may be repeated.",
        ),
    ],
    out: OutFolder,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="MODEL.KEY=VALUE", help="A model's setting; may be repeated."
        ),
    ] = None,
    label: LabelOption = None,
    groups: GroupsOption = None,
    ranking: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this order of features, not mRMR's.")
    ] = None,
    overwrite: OverwriteOption = False,
    ranker: "Mrmr",
    search: "Search",
    compute: "Compute",
    layout: "Layout",
) -> None:
    """Cross-validate models on ever larger subsets of the ranked features.

    Running the same command again resumes it.
    """
    with working() as progress:
        from genesift.studies.settings import build_models, parse_assignments
        from genesift.studies.sweeping import SweepPlan, sweep_table

        plan = SweepPlan(
            models=build_models(model, parse_assignments(assignments or ())),
            search=search,
            ranking=ranking or ranker,
            label=label,
            groups=groups,
            layout=layout,
        )
        summary = sweep_table(table, out, plan, compute, overwrite=overwrite, progress=progress)
    print_answer(summary, out)


@app.command(epilog="Example: genesift predict results new-samples.csv --out calls.tsv")
@with_layout
def predict(
    results: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    table: TableArgument,
    *,
    out: OutFile,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Model to use.  [default: the winner]")
    ] = None,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Give new rows a class and its probability. Columns are matched by name."""
    with working():
        from genesift.studies.prediction import predict_table

        predict_table(results, table, out, model=model, layout=layout, device=device)
