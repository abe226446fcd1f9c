"""The commands, typed with a Chinese keyboard."""

import subprocess
import sys

import pytest

from em_tutor.cli import main


def test_a_worksheet_takes_a_start_in_full_width(tmp_path):
    def written(start):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        options = ["--start", start, "--data", "1 1 0 1 0", "--folder", str(folder)]
        assert main(["worksheet", "--count", "1", *options]) == 0
        return next(folder.glob("*.json")).read_text()

    assert written("ｐｉ＝0.4，p＝0。6，q＝０．７") == written("pi=0.4 p=0.6 q=0.7")


@pytest.mark.parametrize("typed", ["身高，体重", "身高、体重", "身高,语文、数学"])
def test_columns_are_parted_by_any_comma_that_is_not_in_a_name(tmp_path, capsys, typed):
    rows = "身高,体重,语文、数学\n160,50,81\n170,66,70\n175,61,95\n181,80,62\n165,59,77\n"
    (table := tmp_path / "学生.csv").write_text(rows, "gbk")
    assert main(["fit", str(table), "--columns", typed, "-k", "1"]) == 0
    assert f"mean of {typed[3:]}" in capsys.readouterr().out


def test_a_shortened_language_option_is_obeyed():
    command = [sys.executable, "-m", "em_tutor", "worksheet", "--lang", "zh", "--help"]
    assert subprocess.check_output(command, encoding="utf-8").startswith("用法")
