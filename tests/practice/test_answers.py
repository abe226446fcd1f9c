import pytest
from hypothesis import given
from hypothesis import strategies as st

from em_tutor.practice.answers import read


@pytest.mark.parametrize(
    "text",
    [
        "0.36",
        "0,36",
        " .364 ",
        "4/11",
        "36%",
        "36,4 %",
        "0.2/(0.2+0.35)",
        "γ₂ = 4 ÷ 11",
        "3.6e-1",
        "0.5(0.4)/[0.5x0.4+0.35]",
        "~0.3636...",
        "exp(ln 4 - np.log(11))",
        "1/2.75",
        "２/５.５",
    ],
)
def test_ways_of_writing_four_elevenths(text):
    assert read(text).fits(4 / 11)


@pytest.mark.parametrize("text", ["0.37", "0.4", "0", "3/8", "0.3640", "36", "−0.36"])
def test_numbers_that_are_not_four_elevenths(text):
    assert not read(text).fits(4 / 11)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "__import__('os')",
        "(1).real",
        "9**9**9",
        "1/0",
        "ln(-1)",
        "1e999",
        "{1}",
        "1j",
        "(" * 500,
        "True",
    ],
)
def test_anything_else_is_refused_quickly(text):
    with pytest.raises(ValueError, match=r"number|finite"):
        read(text)


@given(st.text("0123456789.,+-*/()%e^ ln\0", max_size=12))
def test_no_text_raises_anything_but_a_value_error(text):
    try:
        assert abs(read(text).value) < float("inf")
    except ValueError as error:
        assert str(error).endswith(".")
