"""The bundled tables. `SOURCES.md`, beside them, gives each one's source, credit and licence."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame


def _read(name: str) -> DataFrame:
    from pandas import read_csv

    return read_csv(Path(__file__).with_name(f"{name}.csv"))


def saxony_families() -> DataFrame:
    """How many of 6,115 `families` of twelve children had each number of `boys` (Geissler)."""
    return _read("saxony_families")


def galton_heights() -> DataFrame:
    """The `height_cm` of 934 adults, with their `sex` as the hidden truth (Galton, 1886)."""
    return _read("galton_heights")


def old_faithful() -> DataFrame:
    """The minutes that 272 `eruptions` lasted, and the `waiting` after each (Härdle, 1991)."""
    return _read("old_faithful")


def penguins() -> DataFrame:
    """Four measurements of 344 penguins, with `species` as the hidden truth (Gorman et al., 2014).

    Two rows have no measurements.
    """
    return _read("penguins")
