"""A step-through tutor for the EM algorithm."""

from typing import Any

from em_tutor import families, language
from em_tutor.analysis.choose_k import choose_k
from em_tutor.analysis.cross_validate import cross_validate
from em_tutor.analysis.errors import standard_errors
from em_tutor.analysis.rate import convergence_rate
from em_tutor.analysis.restarts import restarts
from em_tutor.core.declarations import parameter
from em_tutor.core.model import Model
from em_tutor.data import Data, datasets
from em_tutor.data.reading.tables import read_table
from em_tutor.data.text import bag_of_words
from em_tutor.engine.accelerated import Accelerated
from em_tutor.engine.bound import lower_bound
from em_tutor.engine.fit import fit
from em_tutor.engine.online import Online
from em_tutor.engine.penalties import L2, Smoothing
from em_tutor.engine.rules import Damped, Hard
from em_tutor.engine.stops import SmallGain, SmallMove
from em_tutor.engine.stream import stream
from em_tutor.engine.trace import Snapshot, Trace
from em_tutor.engine.verdicts.verdict import FitWarning
from em_tutor.explaining.explain import explain
from em_tutor.export.saving import load, save
from em_tutor.language import set_language
from em_tutor.models.mixtures.user_mixture import Mixture
from em_tutor.practice.checker import check
from em_tutor.practice.worksheets import worksheet

globals().update({name: families.load(at) for name, at in families.built_in_models().items()})

language.follow_the_environment()  # after the imports, which therefore cannot fail for it

# These load on first use, so that fitting alone imports neither matplotlib nor ipywidgets.
_WIDGETS = "compare", "explore", "hunt", "landscape", "quiz", "replay", "sandbox"
_LATER = {"plots": "plots", "export": "export.exporting:export"}
_LATER |= {name: f"widgets.{name}:{name}" for name in _WIDGETS}
del globals()["export"]  # the folder; the public name is the function

__all__ = [
    "L2", "Accelerated", "Damped", "Data", "FitWarning", "Hard", "Mixture", "Model", "Online",
    "SmallGain", "SmallMove", "Smoothing", "Snapshot", "Trace", "bag_of_words", "check", "choose_k",
    "cross_validate", "datasets", "explain", "fit", "load", "lower_bound", "parameter",
    "read_table", "restarts", "save", "stream", "worksheet",
]  # fmt: skip
__all__ += ["convergence_rate", "set_language", "standard_errors"]
__all__ += [*families.built_in_models(), *_LATER]


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module 'em_tutor' has no attribute {name!r}")  # not shown: Python's
    return families.load(_LATER[name])


def __dir__() -> list[str]:
    return __all__
