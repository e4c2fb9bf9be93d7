import joblib
import numpy as np
import pytest

from fourfolds import book, rules
from fourfolds._book import settings
from fourfolds.book import LABEL, configure, designs, including
from fourfolds.estimators import KFold
from fourfolds.problems import Blur
from fourfolds.study import Design, run


@pytest.fixture(autouse=True)
def notes(monkeypatch):
    shown = []
    monkeypatch.setattr(settings, "markdown", shown.append)
    yield shown
    configure()


def test_the_default_setting_shares_the_ledgers_tables_and_says_nothing(notes):
    setting = configure(folds=4, threshold=0.01, safety=1.01, width=0.042, seed=0, replications=200)
    book.fixed("This")
    assert joblib.hash(setting.design()) == joblib.hash(designs.ESSAY)
    assert (setting.replications, setting.k_fold, notes) == (200, "four-fold", [])


def test_a_design_follows_the_setting_to_any_depth():
    def design(k, width, safety):
        entrants = {"guard": rules.Guard(KFold(k)), "cv": rules.Minimise(KFold(k).curve)}
        estimators = {"folds": KFold(k, "random"), "two": KFold(2)}
        return Design(
            problem=Blur(width), ratios=[2], unknowns=[24], safety=safety, estimators=estimators, rules=entrants
        )

    setting = configure(folds=7, width=0.05, safety=1.2, seed=3, replications=2)
    followed, by_hand = setting.design(design(4, 0.042, 1.01)), design(7, 0.05, 1.2)
    assert setting.run(followed).equals(run(by_hand, 3))
    assert np.allclose(setting.by_seed(setting.replicate(followed).miss_cv)[1], run(by_hand, 4).miss_cv)
    assert setting.design(Design(problem=Blur(0.03))).problem.width == 0.03


def test_an_edit_is_worded_and_runs_fewer_replications(notes):
    assert configure(folds=8, replications=200).replications == settings.QUICK
    book.fixed("This")
    assert LABEL["four_fold"] == "eight folds"
    assert f"{settings.QUICK} replications" in notes[0]
    assert "`FOLDS = 4`" in notes[1]
    assert configure(folds=8, replications=300).replications == 300
    assert configure(folds=8, replications=200, quick=False).replications == 200


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"folds": 31}, "at most 30.*30 samples"),
        ({"threshold": 5}, "0.05"),
        ({"width": 0}, "WIDTH"),
        ({"seed": -1}, "SEED"),
    ],
)
def test_an_impossible_setting_is_refused_at_once(edit, message):
    with pytest.raises(ValueError, match=message):
        configure(**edit)


def test_a_setting_is_among_its_controls_options():
    assert including([2, 8, "leave-one-out"], 7) == [2, 7, 8, "leave-one-out"]
    assert including([2, 8], 8) == [2, 8]


def test_wording():
    assert [book.listed("abc"[:n]) for n in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert [book.span([3, 3], book.whole), book.band(range(1001), book.whole)] == ["3", "25 to 975"]
    assert [book.decimals(-1e-9), book.decimals(0.5, 1, sign=True), book.words(30)] == ["0.000", "+0.5", "30"]
    assert [book.decimals(0.004, 2, sign=True), book.decimals(0.006, 2, sign=True)] == ["0.00", "+0.01"]
    assert {word(float("nan")) for word in (book.number, book.percent, book.decimals, book.whole)} == {"n/a"}
