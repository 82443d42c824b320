"""From a table to a ranking file."""

import logging
from pathlib import Path

from genesift.arrays import as_labels
from genesift.commands.named import build_ranker
from genesift.device import DeviceChoice, resolve_device
from genesift.io.files import require_writable
from genesift.io.streams import blaming, require_distinct
from genesift.io.tables.frames import write_tsv
from genesift.io.tables.labelled import read_table
from genesift.options.data import Columns
from genesift.options.ranking import RankPlan
from genesift.progress import Progress, silent
from genesift.ranking.base import always_positions
from genesift.ranking.result import Ranking

log = logging.getLogger(__name__)


def rank_table(
    path: Path,
    out: Path,
    plan: RankPlan,
    columns: Columns,
    *,
    device: DeviceChoice = "auto",
    progress: Progress = silent,
) -> Ranking:
    """Rank the features of the table at `path` on all its rows, and write them to `out`."""
    require_writable(out)
    require_distinct(out, [path])
    ranker, where = build_ranker(plan), resolve_device(device)
    where = where if ranker.uses_gpu else "cpu"
    table = read_table(path, label=columns.label, layout=columns.layout)
    n_rows, names = len(table.rows), table.features.index
    with blaming(path):
        labels = as_labels(table.rows[table.label], n_rows)
        ranking = ranker.rank(
            table.values,
            labels.codes,
            top=plan.top,
            always=always_positions(plan.always, names),
            names=names,
            seed=plan.seed,
            device=where,
            progress=progress,
        )
        ranker.review(ranking, plan.top)
    write_tsv(ranking.to_frame(), out)
    log.info(
        f"{out}: ranked {len(ranking.order):,} of {len(names):,} features on the {where.upper()}, "
        f"from {n_rows:,} rows in {len(labels.classes):,} classes"
    )
    return ranking
