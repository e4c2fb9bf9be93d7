"""The explorer of "Never low", against the library's own discrepancy principle."""

import numpy as np
import pytest

from fourfolds.book import number
from fourfolds.estimators import KFold, LeaveOneOut
from fourfolds.study import Design, run

ESTIMATORS = {"4": KFold(4), "2": KFold(2), "10": KFold(10), "leave-one-out": LeaveOneOut()}


@pytest.fixture(scope="module")
def draws():
    return run(Design(estimators=ESTIMATORS, rules={}))


def test_readout_and_points_follow_the_selection(explorers, draws):
    explorer = explorers("never-low")["estimate-by-folds"]
    points = explorer.figure.locator(".mark-symbol.role-mark path")
    assert explorer.readout()["Low estimates"] == f"{(draws.estimate_4 < 1).sum()} of {len(draws)}"
    for folds, ratio, level in [
        ("4", "all", "all"),
        ("2", "1.25", "all"),
        ("10", "all", "0.01"),
        ("leave-one-out", "4", "0.0001"),
    ]:
        rows = draws if ratio == "all" else draws[draws.ratio == float(ratio)]
        rows = rows if level == "all" else rows[rows.level == float(level)]
        estimate, miss = rows[f"estimate_{folds}"], rows[f"miss_discrepancy_{folds}"]
        assert explorer.set(folds=folds, ratio=ratio, level=level).readout() == {
            "Low estimates": f"{(estimate < 1).sum()} of {len(rows)}",
            "Lowest / δ": number(estimate.min()),
            "Median / δ": number(estimate.median()),
            "Median miss": number(miss.median(), 4),
            "Worst miss": number(miss.max(), 4),
        }
        assert points.count() == len(rows)


def test_hovering_names_the_draw(explorers, draws):
    figure = explorers("never-low")["estimate-by-folds"].figure
    row = draws.miss_discrepancy_4.idxmax()
    figure.locator(".mark-symbol.role-mark path").nth(int(row)).hover(force=True)
    tooltip = figure.page.locator("#vg-tooltip-element.visible")
    tooltip.wait_for()
    keys, values = (tooltip.locator(f"td.{kind}").all_text_contents() for kind in ("key", "value"))
    shown = {key.strip(": "): float(value) for key, value in zip(keys, values, strict=True)}
    columns = {"noise level": "level", "estimate": "estimate_4", "miss": "miss_discrepancy_4"}
    assert list(shown) == ["m", "n", "noise level", "draw", "estimate", "miss"]
    np.testing.assert_allclose(list(shown.values()), [draws[columns.get(key, key)][row] for key in shown], rtol=1e-4)
