"""Which narrator tells which model. This is the layer's one dispatch on the kind of model."""

from __future__ import annotations

from em_tutor import checks
from em_tutor.engine.trace import Trace
from em_tutor.explaining.coins import CoinNarrator, ThreeCoinNarrator
from em_tutor.explaining.gaussians import GaussianNarrator
from em_tutor.explaining.narrator import Narrator
from em_tutor.models.coin_mixtures import ThreeCoins
from em_tutor.models.coins import Coins
from em_tutor.models.gaussians import Gaussians

NARRATORS: dict[type, type[Narrator]] = {
    ThreeCoins: ThreeCoinNarrator,
    Coins: CoinNarrator,
    Gaussians: GaussianNarrator,
}


def narrator_for(trace: Trace) -> Narrator:
    checks.instance(trace, Trace, "trace", "fit(model, data)")
    kinds = (*type(trace.run).__mro__, type(trace.run.emission))
    return next((NARRATORS[kind] for kind in kinds if kind in NARRATORS), Narrator)(trace)
