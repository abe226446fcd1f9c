"""A step-through tutor for the EM algorithm."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from em_tutor import datasets
from em_tutor.data import Data
from em_tutor.engine.fit import fit
from em_tutor.engine.restarts import restarts
from em_tutor.engine.rules import Hard
from em_tutor.engine.stops import SmallGain, SmallMove
from em_tutor.engine.trace import Snapshot, Trace
from em_tutor.engine.verdict import FitWarning
from em_tutor.explaining.explain import explain
from em_tutor.models.coin_mixtures import CoinMixture, ThreeCoins
from em_tutor.models.gaussian_mixture import GaussianMixture
from em_tutor.widgets.charted import choose_k

if TYPE_CHECKING:
    from em_tutor import plots
    from em_tutor.widgets.replay import replay

__all__ = [
    "CoinMixture",
    "Data",
    "FitWarning",
    "GaussianMixture",
    "Hard",
    "SmallGain",
    "SmallMove",
    "Snapshot",
    "ThreeCoins",
    "Trace",
    "choose_k",
    "datasets",
    "explain",
    "fit",
    "plots",
    "replay",
    "restarts",
]

# These load on first use, so that fitting alone imports neither matplotlib nor ipywidgets.
_HOMES = {"replay": "widgets.replay"}


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("em_tutor.plots")
    if name in _HOMES:
        return getattr(import_module(f"em_tutor.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'em_tutor' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
