import io

import pandas as pd
import pytest
from pytest import approx

import em_tutor as em
from tests.widgets.seen import words


def assert_code_reproduces(widget):
    names = {}
    exec(widget.code.text, names)
    assert names["trace"].log_likelihoods.tolist() == widget.trace.log_likelihoods.tolist()


def test_from_a_file_with_gaps_to_the_downloaded_table(tmp_path, monkeypatch):
    table = em.datasets.penguins().assign(tag_id=range(100, 444), year=2008)
    table.to_csv(path := tmp_path / "penguins.csv", sep=";", decimal=",", index=False)
    widget = em.explore(path)
    assert widget.columns.value == tuple(table.columns[:4])
    assert "tag_id looks like an id; year is constant" in words(widget)
    assert "344 rows and 9 columns" in words(widget) and "K = 3, because" in words(widget)
    widget.fit.click()
    assert "2 rows have a missing value" in words(widget) and widget.trace is None
    widget.drop.value = True
    widget.fit.click()
    assert widget.trace[-1].log_likelihood == approx(-5150.688, abs=1e-3)
    assert widget.bar.value == widget.bar.max and "converged" in words(widget)
    assert_code_reproduces(widget)
    sent = []
    monkeypatch.setattr(widget.replay.player, "send", lambda message, buffers: sent.extend(buffers))
    widget.download.click()
    downloaded = pd.read_csv(io.BytesIO(sent[0]))
    assert list(downloaded["species"]) == list(table["species"])
    assert list(downloaded["most likely"].isna()) == list(table["body_mass_g"].isna())


def test_pasted_answers_are_latent_classes_and_a_bad_paste_is_explained():
    widget = em.explore()
    widget.pasted.value = "a\tb\n"
    assert "a header but no rows" in words(widget)
    widget.pasted.value = "<b>q1\tq2\tq3\n" + "Yes\tyes\tYES\nno\tNo\tno\nyes\tno\tyes\n" * 9
    assert "every value is yes or no" in words(widget) and "<b>q1" in words(widget)
    widget.fit.click()
    assert isinstance(widget.trace.model, em.CoinMixture)
    assert_code_reproduces(widget)


@pytest.mark.parametrize("name", ["old faithful", "galton heights", "saxony families"])
def test_a_bundled_table_suggests_two_components(name):
    widget = em.explore()
    widget.bundled.label = name
    assert "K = 2, because" in words(widget) and "Not done" not in words(widget)


def test_the_code_for_a_long_paste_runs_once_the_cells_are_saved(tmp_path, monkeypatch):
    widget = em.explore()
    widget.pasted.value = cells = em.datasets.old_faithful().to_csv(sep="\t", index=False)
    widget.fit.click()
    assert "'pasted.txt')  # save your cells" in widget.code.text
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pasted.txt").write_text(cells)
    assert_code_reproduces(widget)


def test_the_reading_options_open_on_automatic():
    widget = em.explore()
    assert widget.decimal.index == widget.header.index == 0  # None would show as a blank box
