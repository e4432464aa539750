#!/usr/bin/env python3
"""Learn the weights of lints/weights.toml from judged findings, and cross-validate them.

The model is a logistic regression on the features that `asof check --show-scores` gives. It needs
scikit-learn. Repositories of one owner are alike, so they count as one group throughout.
"""

import argparse
import json
import math
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from findings import asof_command, report
from labelled import labels_by_repo
from sklearn.feature_extraction import DictVectorizer  # type: ignore
from sklearn.linear_model import LogisticRegression  # type: ignore
from sklearn.metrics import roc_auc_score  # type: ignore
from sklearn.model_selection import GroupKFold  # type: ignore

# A rarer feature could be one project's own word.
LEAST_OWNERS = 10
# In hundredths of the log-odds. A smaller weight is left out.
LEAST_WEIGHT = 4
INVERSE_PENALTY = 0.05
# The words of code are many and say little, so their weights are held smaller.
SCALE_OF_CODE = 0.45

HEADER = """\
# What each feature adds to the log-odds that a clock use is a real fault, in hundredths.
# `benches/train.py` writes this file, and `docs/levels.md` explains the features.
"""


@dataclass(frozen=True)
class Example:
    owner: str
    features: list[str]
    is_real: bool


def examples_of(labels: list[dict[str, str]], checkouts: Path, asof: str) -> list[Example]:
    repo = labels[0]["repo"]
    checked = report([*asof_command(asof), "--show-scores"], checkouts / repo.replace("/", "+"))
    scored = [it for it in checked["findings"] if "score" in it]
    places = [(at, it) for it in scored for at in [*it["also"], *it["trace"][:1]]]
    # A finding's own place comes last, so that it wins.
    features = {
        (at["path"], at["line"]): list(it["score"]["features"])
        for at, it in [*places, *zip(scored, scored, strict=True)]
    }
    return [
        Example(repo.split("/")[0].lower(), features[place], label["judgement"] == "real")
        for label in labels
        if (place := (label["path"], int(label["line"]))) in features
    ]


def scale(feature: str) -> float:
    return SCALE_OF_CODE if feature.startswith("code:") else 1.0


def learn(examples: list[Example]) -> dict[str, int]:
    owners = defaultdict(set)
    for example in examples:
        for feature in example.features:
            owners[feature].add(example.owner)
    common = {feature for feature, some in owners.items() if len(some) >= LEAST_OWNERS}
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform(
        {it: scale(it) for it in example.features if it in common} for example in examples
    )
    sizes = Counter(it.owner for it in examples)
    shares = [1 / math.sqrt(sizes[it.owner]) for it in examples]
    mean = sum(shares) / len(shares)
    # Every example has the feature `base`, which serves as the intercept.
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=1000)
    model.fit(rows, [it.is_real for it in examples], [it / mean for it in shares])
    weights = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
    rounded = {feature: round(100 * weight * scale(feature)) for feature, weight in weights}
    return {feature: it for feature, it in rounded.items() if abs(it) >= LEAST_WEIGHT}


def cross_validate(examples: list[Example]) -> None:
    scored = []
    for known, unseen in GroupKFold(10).split(examples, groups=[it.owner for it in examples]):
        weights = learn([examples[index] for index in known])
        for index in unseen:
            total = sum(weights.get(it, 0) for it in examples[index].features)
            scored.append((100 / (1 + math.exp(-total / 100)), examples[index].is_real))
    area = roc_auc_score([is_real for _, is_real in scored], [score for score, _ in scored])
    owners = len({it.owner for it in examples})
    print(f"{len(examples)} findings of {owners} owners; area under the ROC curve {area:.2f}")
    print("score   findings  real")
    for least in range(0, 100, 20):
        band = [is_real for score, is_real in scored if least <= score < least + 20]
        print(f"{least:>2}-{least + 19:<5}{len(band):>8}  {sum(band) / max(1, len(band)):.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, help="the folder that checkout.py filled")
    parser.add_argument("--labels", type=Path, default=Path(__file__).with_name("judged.tsv"))
    parser.add_argument("--asof", default="asof", help="the program that gives the features")
    parser.add_argument("--write", type=Path, metavar="FILE", help="where the weights go")
    args = parser.parse_args()

    with ThreadPoolExecutor(2) as pool:
        by_repo = pool.map(
            lambda labels: examples_of(labels, args.checkouts, args.asof),
            labels_by_repo(args.labels, args.checkouts).values(),
        )
        examples = [it for some in by_repo for it in some]
    cross_validate(examples)
    if args.write:
        weights = sorted(learn(examples).items())
        args.write.write_text(HEADER + "".join(f"{json.dumps(f)} = {w}\n" for f, w in weights))
    return 0


if __name__ == "__main__":
    sys.exit(main())
