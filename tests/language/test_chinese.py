"""The catalogue is whole and current, and every interface speaks it."""

import csv
import gettext
import io
import os
import re
import subprocess
import sys
import unicodedata
import warnings
from pathlib import Path

import matplotlib
import pytest
from fontTools.ttLib import TTFont
from matplotlib import font_manager

import em_tutor as em
from em_tutor import cli, language
from em_tutor.cli import lab
from em_tutor.data.reading.forms import fractions_behind, read_form
from em_tutor.data.typed import from_text
from em_tutor.explaining.narrator import narrator_for
from em_tutor.language import speaking, tr
from em_tutor.language.numerals import count, listing, sentences
from em_tutor.player.films import RunFilm
from em_tutor.plots import lettering
from em_tutor.practice.answers import read
from tests.core.general import GENERAL_RUNS
from tests.examples import RUNS, THREES, threes
from tests.models.incomplete import INCOMPLETE_RUNS
from tests.player.legible import assert_legible
from translations import font, messages

ALL_RUNS = RUNS | GENERAL_RUNS | INCOMPLETE_RUNS
HAN = re.compile("[\u4e00-\u9fff]")
SENTENCE = re.compile(r"\b[a-z]{2,} [a-z]{2,}\b")


@pytest.fixture(autouse=True)
def chinese(monkeypatch):
    monkeypatch.setenv(language.VARIABLE, "")  # which `set_language` sets
    with speaking("zh"):
        yield


def test_every_message_in_the_source_has_a_current_translation():
    """If this fails, run `python -m translations.messages`, and translate what it lists."""
    chinese, source = messages.committed(), messages.in_the_source()
    assert {(m.context, m.id) for m in chinese} == {(m.context, m.id) for m in source}
    assert messages.untranslated(chinese) == []
    shipped, current = messages.MO.read_bytes(), messages.compiled(chinese)
    shipped, current = (gettext.GNUTranslations(io.BytesIO(mo)) for mo in (shipped, current))
    assert shipped._catalog | {"": ""} == current._catalog | {"": ""}


def test_a_translation_has_the_fields_of_its_message():
    def fields(text):
        return set(re.findall(r"\{[^{}]*\}|%(?:\(\w+\))?[sr]", "".join(text)))

    assert [m.id for m in messages.committed() if fields(m.id) != fields(m.string)] == []


@pytest.mark.parametrize("spelling", ["zh", "ZH", "zh-CN", "zh_CN.UTF-8", "zh-Hans"])
def test_the_language_is_set_by_any_of_its_usual_codes(spelling):
    em.set_language("en")
    assert tr("Next") == "Next"
    em.set_language(spelling)
    assert tr("Next") == "下一步"


@pytest.mark.parametrize("unknown", ["fr", "zh-TW", "", None, 3])
def test_an_unknown_language_is_refused_with_the_list_and_changes_nothing(unknown):
    with pytest.raises(ValueError, match=r"可选的语言只有 'en' \(English\), 'zh' \(中文\)"):
        em.set_language(unknown)
    assert language.current() == "zh"


@pytest.mark.parametrize(
    ("setting", "arguments", "said"),
    [
        ("zh", "--help", "用法：em-tutor"),
        ("fr", "--help", "em-tutor: EM_TUTOR_LANGUAGE is 'fr', but the languages are 'en'"),
        ("fr", "fit --language=zh", "em-tutor: 缺少必需的参数：file"),
    ],
)
def test_the_environment_gives_the_default(setting, arguments, said):
    command = [sys.executable, "-m", "em_tutor", *arguments.split()]
    settings = os.environ | {language.VARIABLE: setting}
    done = subprocess.run(command, env=settings, capture_output=True, encoding="utf-8")
    assert (done.stdout + done.stderr).startswith(said)


def test_english_opens_neither_the_catalogue_nor_the_font():
    code = """
import sys
sys.addaudithook(lambda event, about: event == "open" and print(about[0]))
import em_tutor as em
trace = em.fit(em.ThreeCoins(0.5, 0.6, 0.3), [1, 0])
repr(trace.verdict), em.replay(trace).film.picture(2)
assert "em-tutor Hanzi" not in sys.modules["matplotlib.font_manager"].get_font_names()
"""
    opened = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "player.html" in opened and "zh.mo" not in opened


def test_spaces_stand_only_between_chinese_and_other_writing():
    assert count(3, "iteration") == "3 次迭代"
    assert listing(["p", "q", "π"]) == "p、q 和 π"
    assert listing(["甲", "乙", "张 三"]) == "甲、乙和张 三"
    assert sentences("甲。", "", "EM 停了。") == "甲。EM 停了。"


@pytest.mark.parametrize("name", ALL_RUNS)
def test_a_run_is_the_same_in_both_languages_and_speaks_that_of_the_moment(name, tmp_path):
    trace = ALL_RUNS[name]()
    said = repr(trace.verdict)
    assert HAN.search(said) and not SENTENCE.search(re.sub("“.*?”", "", said))
    with speaking("en"):
        other = ALL_RUNS[name]()
        assert repr(trace.verdict) == repr(other.verdict) and not HAN.search(repr(trace.verdict))
    assert repr(other.verdict) == said and other.verdict == trace.verdict


@pytest.mark.parametrize(("saved_in", "opened_in"), [("en", "zh"), ("zh", "en")])
@pytest.mark.parametrize("name", ["five tosses", "collapse", "pinned", "no iterations"])
def test_a_saved_run_opens_in_either_language(name, saved_in, opened_in, tmp_path):
    with speaking(saved_in):
        em.save(RUNS[name](), first := tmp_path / "first.json")
    with speaking(opened_in):
        assert repr(em.load(first).verdict) == repr(RUNS[name]().verdict)
        em.save(em.load(first), again := tmp_path / "again.json")
    assert first.read_bytes() == again.read_bytes()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_file_with_no_translation_gives_the_gist_and_its_own_words(version):
    path = min(Path(__file__).parents[1].glob(f"export/version_{version}/*.json"))
    verdict = em.load(path).verdict
    assert HAN.search(verdict.message) and verdict.message.endswith(verdict.text)


def test_a_text_table_lines_up():
    def end_of(word, line):
        upto = line[: line.index(word) + len(word)]
        return sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in upto)

    _, header, row, *_ = repr(em.restarts(em.CoinMixture, THREES, starts=2)).split("\n")
    assert end_of("诊断", header) == end_of("已收敛", row)


def test_the_font_is_small_licensed_and_has_every_character_in_use():
    path = font.FONTS / "hanzi.ttf"
    assert path.stat().st_size < 1e6
    assert "Open Font License" in (messages.ROOT / "LICENSES/OFL-1.1.txt").read_text("utf-8")
    assert font.in_messages() - set(map(chr, TTFont(path).getBestCmap())) == set()


SHOWN = "five tosses", "faithful", "gated bells", "hidden symbols", "topics", "variational"


@pytest.mark.parametrize("name", [*SHOWN, "gaps", *INCOMPLETE_RUNS])
def test_a_picture_is_legible_with_no_font_of_the_systems(name, monkeypatch):
    em.plots.fonts()
    homes = matplotlib.get_data_path(), str(Path(lettering.__file__).parent)
    own = [each for each in font_manager.fontManager.ttflist if each.fname.startswith(homes)]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        assert_legible(RunFilm(narrator_for(ALL_RUNS[name]())), 2)


@pytest.mark.parametrize("name", ["run.html", "run.csv", "run.pdf", "run.svg", "run.gif"])
def test_an_export_is_chinese_and_may_be_replaced_by_an_english_one(name, tmp_path):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        em.export(threes(iterations=1), path := tmp_path / name)
    if name == "run.html":
        assert '<html lang="zh">' in path.read_text("utf-8")
    chinese = path.read_bytes()
    with speaking("en"):
        em.export(threes(iterations=1), path)
    assert path.read_bytes() != chinese


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("0。36", 0.36),
        ("0.36。", 0.36),
        ("１－０．４", 0.6),
        ("【1+2】／4", 0.75),
        ("1／54÷1／6", 1 / 9),
    ],
)
def test_an_answer_may_be_typed_on_a_chinese_keyboard(typed, value):
    assert read(typed).value == pytest.approx(value)


def test_so_may_data():
    assert from_text("（１，2）；（3、－4）", 2) == [["1", "2"], ["3", "-4"]]
    table = em.read_table(io.BytesIO("吸烟,年龄\n是,30\n否,41\n是,缺失\n".encode("gb18030")))
    assert table["年龄"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    "header", ["姓名,练习卷编号,第1题,问题2", "1、你的姓名,2、练习卷,3、Q1,4、Ｑ２答案"]
)
def test_a_form_may_have_chinese_titles(header):
    (row,) = read_form(io.BytesIO(f"{header}\n小明,coins-7,0.5,0.25\n".encode()))
    assert (row.name, row.sheet, row.answers) == ("小明", "coins-7", {1: "0.5", 2: "0.25"})
    assert "3/47" in fractions_behind("1947年3月")


def test_a_sheet_has_the_same_numbers_in_both_languages_and_is_marked_in_chinese(tmp_path, capsys):
    with speaking("en"):
        answers = [f"{question.answer:.6f}" for question in em.worksheet("coins", 7).questions]
    with (form := tmp_path / "form.csv").open("w", encoding="utf-8") as file:
        titles = [f"Q{n + 1}" for n in range(len(answers))]
        csv.writer(file).writerows([["姓名", "练习卷", *titles], ["小明", "coins－７", *answers]])
    em.set_language("en")
    assert cli.main(["--language", "zh", "mark", str(form)]) == 0
    header, row = csv.reader((tmp_path / "form-marked/marks.csv").open(encoding="utf-8-sig"))
    assert header[0] == "姓名" and row[2:4] == [str(len(answers))] * 2
    assert not SENTENCE.search(capsys.readouterr().out)


def test_the_shell_hands_out_both_courses_and_opens_the_chinese(tmp_path, monkeypatch):
    assert cli.main(["--copy-only", "--folder", str(tmp_path), "--language", "zh"]) == 0
    assert os.environ[language.VARIABLE] == "zh"
    assert "--LabApp.default_url=/lab/tree/zh/01_three_coins.ipynb" in lab.lab_arguments(
        tmp_path, []
    )
    before = set(tmp_path.rglob("*"))
    assert {tmp_path / "01_three_coins.ipynb", tmp_path / "zh/01_three_coins.ipynb"} < before
    monkeypatch.chdir(tmp_path / "zh")
    assert cli.main(["--copy-only"]) == 0 and set(tmp_path.rglob("*")) == before


def test_the_systems_reason_is_in_chinese_too(tmp_path):
    with pytest.raises(ValueError, match="没有这个文件"):
        em.read_table(tmp_path / "absent.csv")


def test_a_chinese_form_is_read_back_in_english(tmp_path):
    assert cli.main(["worksheet", "--count", "1", "--folder", str(tmp_path)]) == 0
    (form,) = tmp_path.glob("*-form.csv")
    assert form.read_text("utf-8-sig").startswith("姓名,练习卷,Q1")
    with speaking("en"):
        assert [row.sheet for row in read_form(form)] == ["coins-1"]
