"""Names and number formats that the pages and figures share."""

import re

METRIC_NAMES = {
    "youden": "Youden's J",
    "acc": "accuracy",
    "mcc": "MCC",
    "f1": "F1",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "auc": "AUC",
    "average_precision": "average precision",
    "custom": "custom metric",
}

CATEGORY_NAMES = {
    "BP": "GO biological process",
    "CC": "GO cellular component",
    "MF": "GO molecular function",
    "KEGG": "KEGG pathway",
}

_LONG_NUMBER = r"-?\d+\.\d{5,}(?:e[-+]\d+)?"
_THRESHOLD = re.compile(rf"(?:(?<= <= )|(?<= > )){_LONG_NUMBER}|(?<!\S){_LONG_NUMBER}(?= < )")


def sentence_case(text: str) -> str:
    """The text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def score(value: float) -> str:
    """Three decimals, with a true minus sign."""
    return f"{value:z.3f}".replace("-", "−")


def interval(bounds: tuple[float, float]) -> str:
    """Two scores, as "0.100 to 0.200"."""
    return " to ".join(map(score, bounds))


def number(value: int) -> str:
    """With commas between thousands."""
    return f"{value:,}"


def counted(value: int, noun: str) -> str:
    """A number and its noun, in the plural unless it is 1."""
    return f"{value:,} {noun}{'' if value == 1 else 'es' if noun.endswith('s') else 's'}"


def percent(share: float) -> str:
    """A share as a whole percentage."""
    return f"{share:.0%}"


def rounded_rule(rule: str) -> str:
    """A tree's rule with its thresholds cut to five digits."""
    return _THRESHOLD.sub(lambda found: f"{float(found[0]):.5g}", rule)
