"""The commands that lead from a table to a checked panel: `panel` and `validate`."""

from genesift.cli.answer import answer
from genesift.cli.app import Data, OutFolder, Overwrite, Results, command
from genesift.options.data import CohortRows, Columns
from genesift.options.panel import PanelPlan, ValidationRules
from genesift.options.sweep import Compute, OnDevice
from genesift.progress import Progress


@command("genesift panel table.csv --label diagnosis --out results/panel")
def panel(
    table: Data,
    *,
    out: OutFolder,
    overwrite: Overwrite = False,
    columns: Columns,
    plan: PanelPlan,
    compute: Compute,
    progress: Progress,
) -> str:
    """Find the fewest features that separate the classes. Start here.

    The panel is the smallest that is as good as the best, and its score allows for that choice.
    """
    from genesift.commands.panel import panel_table

    summary = panel_table(
        table, out, plan, columns, compute, overwrite=overwrite, progress=progress
    )
    return answer(summary, out)


@command("genesift validate results/panel cohort.csv --out results/validation")
def validate(
    results: Results,
    table: Data,
    *,
    out: OutFolder,
    overwrite: Overwrite = False,
    rules: ValidationRules,
    rows: CohortRows,
    where: OnDevice,
    progress: Progress,
) -> str:
    """Score a folder's saved models on a new, labelled cohort.

    The label's column is by default the one that was used in training.
    """
    from genesift.commands.validate import validate_table

    summary = validate_table(
        results,
        table,
        out,
        rules,
        rows,
        device=where.device,
        overwrite=overwrite,
        progress=progress,
    )
    return answer(summary, out)
