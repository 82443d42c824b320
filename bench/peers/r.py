"""R's `phyper`, praznik and ranger. The scripts time themselves, which leaves out R's start-up."""

import shutil
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from genesift_kernels.threads import thread_count

TIMEOUT = 300

_PHYPER = """
a <- commandArgs(TRUE); N <- as.numeric(a[2]); cells <- as.numeric(a[3])
input <- file(a[1], "rb")
M <- readBin(input, "double", cells); n <- readBin(input, "double", cells)
m <- readBin(input, "double", cells); close(input)
seconds <- system.time(
  scores <- phyper(m - 1, M, N - M, n, lower.tail = FALSE, log.p = TRUE) / -log(10)
)[["elapsed"]]
writeBin(scores, a[1]); cat(seconds)
"""
_PRAZNIK = """
a <- commandArgs(TRUE)
n <- as.integer(a[2]); p <- as.integer(a[3]); k <- as.integer(a[4]); threads <- as.integer(a[5])
source <- file(a[1], "rb")
column <- function(j) {
  codes <- as.integer(readBin(source, "raw", n)) + 1L
  seen <- tabulate(codes) > 0
  structure(cumsum(seen)[codes], levels = as.character(which(seen)), class = "factor")
}
y <- column(0)
X <- structure(lapply(1:p, column), names = 1:p, row.names = 1:n, class = "data.frame")
seconds <- function(job) system.time(job)[["elapsed"]]
first <- min(replicate(2, seconds(praznik::MRMR(X, y, 1, threads = threads))))
total <- seconds(found <- praznik::MRMR(X, y, k, threads = threads))
cat(first, total, found$selection - 1, sprintf("%.17g", found$score / log(2)))
"""
_RANGER = """
a <- commandArgs(TRUE); numbers <- as.integer(a[-1])
file <- file(a[1], "rb"); n <- numbers[1]
y <- factor(readBin(file, "integer", n))
for (k in numbers[-(1:3)]) {
  seek(file, 4 * n)
  x <- readBin(file, "double", n * k, size = 4)
  dim(x) <- c(n, k); colnames(x) <- paste0("x", seq_len(k))
  cat(system.time(ranger::ranger(x = x, y = y, num.trees = numbers[2], num.threads = numbers[3],
                                 oob.error = FALSE, verbose = FALSE))[["elapsed"]], "")
  rm(x)
}
"""


def installed(package: str = "stats") -> bool:
    if shutil.which("Rscript") is None:
        return False
    probe = subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True)
    return probe.returncode == 0


def phyper(N: int, M: np.ndarray, n: np.ndarray, m: np.ndarray) -> tuple[float, np.ndarray]:
    """Seconds, and −log10 P(X ≥ m)."""
    with NamedTemporaryFile() as file:
        np.stack([M, n, m]).astype(np.float64).tofile(file.name)
        return _run(_PHYPER, file.name, N, len(m))[0], np.fromfile(file.name)


def praznik(states: np.ndarray, codes: np.ndarray, k: int) -> tuple[float, np.ndarray, np.ndarray]:
    """Seconds for all columns, from the pairs that the top `k` take; and those picks and scores."""
    p, n = states.shape
    with NamedTemporaryFile() as file:
        np.vstack([codes.astype(np.uint8), states]).tofile(file.name)
        first, total, *picks = _run(_PRAZNIK, file.name, n, p, k, thread_count())
    order, scores = np.reshape(picks, (2, -1))
    pairs = (k - 1) * (p - k / 2)
    return first + (total - first) * p * (p - 1) / 2 / pairs, order.astype(int), scores


def ranger(columns: np.ndarray, labels: np.ndarray, sizes: np.ndarray, trees: int) -> list[float]:
    """Seconds to fit, without predicting, on the first rows of `columns` for each size."""
    with NamedTemporaryFile() as file:
        with Path(file.name).open("wb") as stream:
            labels.astype(np.int32).tofile(stream)
            np.ascontiguousarray(columns, np.float32).tofile(stream)
        return _run(_RANGER, file.name, len(labels), trees, thread_count(), *sizes)


def _run(script: str, *arguments: object) -> list[float]:
    command = ["Rscript", "-e", script, *map(str, arguments)]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=TIMEOUT)
    return list(map(float, report.stdout.split()))
