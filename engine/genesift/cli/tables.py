"""The commands on a labelled table: `rank`, `sweep` and `predict`."""

from typing import Annotated

import typer

from genesift.cli.answer import answer
from genesift.cli.app import Data, OutFile, OutFolder, Overwrite, Results, command
from genesift.options.data import Columns, NewRows
from genesift.options.ranking import RankPlan
from genesift.options.sweep import Compute, OnDevice, SweepPlan
from genesift.progress import Progress


@command("genesift rank table.csv --top 500 --out ranking.tsv")
def rank(
    table: Data,
    *,
    out: OutFile,
    plan: RankPlan,
    where: OnDevice,
    columns: Columns,
    progress: Progress,
) -> None:
    """Rank a table's features, by mRMR or another ranker."""
    from genesift.commands.rank import rank_table

    rank_table(table, out, plan, columns, device=where.device, progress=progress)


@command("genesift sweep table.csv --model forest --model lstm --out results")
def sweep(
    table: Data,
    *,
    out: OutFolder,
    overwrite: Overwrite = False,
    plan: SweepPlan,
    compute: Compute,
    columns: Columns,
    progress: Progress,
) -> str:
    """Cross-validate models on ever larger subsets of the ranked features.

    Running the same command again resumes it.
    """
    from genesift.commands.sweep import sweep_table

    summary = sweep_table(
        table, out, plan, columns, compute, overwrite=overwrite, progress=progress
    )
    return answer(summary, out)


@command("genesift predict results new-samples.csv --out calls.tsv")
def predict(
    results: Results,
    table: Data,
    *,
    out: OutFile,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Model to use.  [default: the winner]")
    ] = None,
    where: OnDevice,
    rows: NewRows,
) -> None:
    """Give new rows a class and its probability. Columns are matched by name."""
    from genesift.commands.predict import predict_table

    predict_table(results, table, out, rows, model=model, device=where.device)
