"""From a table to a ranking file."""

from dataclasses import replace
from pathlib import Path

from genesift.commands.named import build_ranker
from genesift.data.reading import read_dataset
from genesift.device import DeviceChoice, resolve_device
from genesift.io.files import require_distinct
from genesift.io.streams import blaming
from genesift.io.tables.writing import write_table
from genesift.notices import Notices
from genesift.options.data import Columns
from genesift.options.ranking import RankPlan
from genesift.progress import Progress, silent
from genesift.ranking.base import rank_with
from genesift.ranking.result import Ranking

log = Notices(__name__)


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
    ranker, where = build_ranker(plan), resolve_device(device)
    where = where if ranker.uses_gpu else "cpu"
    data = read_dataset(path, replace(columns, keep=(*columns.keep, *map(str, plan.always))))
    require_distinct(out, data.files.values())
    data.announce()
    with blaming(path):
        ranking = rank_with(ranker, data, plan.top, plan.always, where, progress, plan.seed)
    write_table(ranking.to_frame(), out)
    log.info(
        f"{out}: ranked {len(ranking.order):,} of {len(data.names):,} features on the "
        f"{where.upper()}, from {len(data.samples):,} rows in {len(data.labels.classes):,} classes"
    )
    return ranking
