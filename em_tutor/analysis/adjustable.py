"""Which models can be moved about by hand: by sliders, or by a click on a landscape."""

from em_tutor.core import checks
from em_tutor.core.model import Model
from em_tutor.engine.fit import EXAMPLE
from em_tutor.language import N_, refusal
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.weights import mixes_table_rows


def check_adjustable(model: Model, widget: str, any_model: bool = False) -> None:
    """Sliders need fixed weights and a table. With `any_model`, or no mixture at all."""
    checks.instance(model, Model, "model", EXAMPLE)
    if isinstance(model, MixtureModel):
        fits = mixes_table_rows(model)
        message = N_(
            "{widget} is not for {model}. The mixtures that it takes are of coins, Gaussians, "
            "lines or classes, or of your own family. Use replay, restarts or compare."
        )
    else:
        fits = any_model
        message = N_("{widget} is for mixtures, and {model} is not one. Use landscape or replay.")
    if not fits:
        raise refusal(message, widget=widget, model=type(model).__name__)
