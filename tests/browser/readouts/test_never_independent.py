"""The explorer of the two ρ̂ against correlations computed a replication at a time."""

import numpy as np
import pytest

from fourfolds._book.cache import replicate
from fourfolds._claims.designs import ESSAY, REPLICATES

SETTINGS = [
    ("four folds", "pooled", "all", ESSAY, "four_fold"),
    ("four folds", "pooled", "without the outliers", ESSAY, "four_fold"),
    ("quarter", "within a setting", "all", ESSAY, "quarter"),
    ("least squares", "within a setting", "finer grids only", ESSAY, "least_squares"),
    ("replicates", "pooled", "finer grids only", REPLICATES, "replicates_4"),
]


def numbers(text):
    return [float(part) for part in text.replace("−", "-").split(" to ")]


def test_readout_is_the_correlation_of_the_logarithms(explorers):
    explorer = explorers("never-independent")["two-ratios"]
    for estimate, view, draws, design, name in SETTINGS:
        table = replicate(design, 200)
        dropped = {
            "all": table.n < 0,
            "without the outliers": (table.n == 24) & (table.level == 1e-4),
            "finer grids only": table.n == 24,
        }
        table = table[~dropped[draws]]
        logs = np.log([table.rho_real, table.rho_real / table[f"estimate_{name}"] ** 2])
        logs = logs.reshape(2, 200, -1, design.draws)  # ratio told δ or the estimate, seed, setting, draw
        if view == "within a setting":
            logs -= logs.mean(axis=3, keepdims=True)
        r = [np.corrcoef(x.ravel(), y.ravel())[0, 1] for x, y in zip(*logs, strict=True)]

        shown = explorer.set(estimate=estimate, view=view, draws=draws).readout()
        assert int(shown["Draws"]) == np.sum(table.seed == 0)
        assert numbers(shown["Correlation, seed 0"]) == pytest.approx(r[:1], abs=0.005)
        assert numbers(shown["Central 95% of replications"]) == pytest.approx(np.percentile(r, [2.5, 97.5]), abs=0.005)
