"""The genes that are analysed, and why each of the others is not."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from genesift.data.dataset import Dataset
from genesift.errors import InputError
from genesift.notices import Notices

log = Notices(__name__)


@dataclass(frozen=True)
class Genes:
    """`values`, genes × samples, of the genes that are kept; `dropped`, a reason for each other."""

    values: pd.DataFrame
    dropped: pd.Series

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """The features of `data`."""
        values = data.frame().astype(np.float64)
        return cls(values.set_axis(data.names.astype(str).rename("gene")), data.left_out)

    def without(self, unwanted: np.ndarray, reason: str) -> Self:
        """Drop the genes where `unwanted` is true."""
        if not unwanted.any():
            return self
        if unwanted.all():
            raise InputError(f"no gene is left: the last {len(unwanted):,} went for {reason!r}")
        reasons = pd.Series(reason, self.values.index[unwanted], dtype=object)
        dropped = pd.concat([self.dropped, reasons]) if len(self.dropped) else reasons
        return type(self)(self.values[~unwanted], dropped)

    def account(self) -> dict[str, Any]:
        """How many genes were `read` and `kept`, and how many `dropped` for each reason."""
        reasons = {name: int(n) for name, n in self.dropped.value_counts(sort=False).items()}
        n_kept = len(self.values)
        return {"read": n_kept + len(self.dropped), "kept": n_kept, "dropped": reasons}

    def announce(self) -> None:
        """Log the `account`."""
        account = self.account()
        details = "".join(f"; {reason}: {n:,}" for reason, n in account["dropped"].items())
        log.info(f"kept {account['kept']:,} of {account['read']:,} genes{details}")

    def dropped_table(self) -> pd.DataFrame:
        """The columns `gene` and `reason`."""
        return pd.DataFrame({"gene": self.dropped.index, "reason": self.dropped.to_numpy()})
