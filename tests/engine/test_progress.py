import em_tutor as em
from em_tutor.engine import progress
from tests.examples import THREES, threes


def test_a_quick_fit_prints_nothing(capsys):
    threes()
    assert capsys.readouterr() == ("", "")


def test_slow_restarts_show_one_bar_for_the_starts(capsys, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(progress, "REFRESH", 0)
    em.restarts(em.ThreeCoins, THREES, starts=3)
    shown = capsys.readouterr().err
    assert "2/3" in shown and "start/s" in shown and "iteration/s" not in shown
