"""Join each labelled line with what `asof check` says about it."""

import csv
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from findings import asof_command, report

LEVELS = ["error", "warning", "note", "cleared", "unseen"]


@dataclass(frozen=True)
class Line:
    label: dict[str, str]
    level: str
    """That of the most severe finding that shows the line."""
    because: str

    @property
    def is_fault(self) -> bool:
        return self.label.get("judgement") == "real" or self.label.get("verdict") == "harmful"

    @property
    def is_shown(self) -> bool:
        return self.level in LEVELS[:2]


def labels_by_repo(labels: Path, checkouts: Path) -> dict[str, list[dict[str, str]]]:
    by_repo = defaultdict(list)
    with labels.open() as table:
        for label in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            by_repo[label["repo"]].append(label)
    for repo in by_repo:
        if not (checkouts / repo.replace("/", "+")).is_dir():
            sys.exit(f"{repo} is not checked out: run checkout.py")
    return by_repo


def lines_of(labels: Path, checkouts: Path, asof: str) -> list[Line]:
    lines = []
    for repo, own in labels_by_repo(labels, checkouts).items():
        checked = report(asof_command(asof), checkouts / repo.replace("/", "+"))
        said = defaultdict(list)
        for found in checked["findings"]:
            for at in [found, *found["trace"], *found["also"]]:
                said[at["path"], at["line"]].append((found["level"], found["because"]))
        for at in checked["cleared"]:
            said[at["path"], at["line"]].append(("cleared", at["because"]))
        for label in own:
            verdicts = said[label["path"], int(label["line"])] or [("unseen", "-")]
            lines.append(Line(label, *min(verdicts, key=lambda it: LEVELS.index(it[0]))))
    return lines
