"""Tables and intervals as the commands print them."""

from collections.abc import Iterator, Sequence


def aligned(rows: Sequence[Sequence[str]], n_text: int = 1) -> Iterator[str]:
    """The lines of a table. Its first `n_text` columns stand left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        yield "  ".join(
            f"{c:{'<' if i < n_text else '>'}{width}}" for i, (c, width) in cells
        ).rstrip()


def bounds(interval: Sequence[float]) -> str:
    """Such as "0.400 to 0.950"."""
    return "{:.3f} to {:.3f}".format(*interval)
