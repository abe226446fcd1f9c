"""Every panel of the widgets, as a function that draws on the `Axes` it is given.

`t` picks a snapshot: its parameters, and what the E-step makes of them.
"""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes

from em_tutor.analysis.likelihood_grid import LikelihoodGrid
from em_tutor.core import checks
from em_tutor.engine.trace import Trace
from em_tutor.explaining.comparison import checked_runs
from em_tutor.explaining.timeline import Moment
from em_tutor.language import N_, refusal, tr
from em_tutor.models.mixtures.coin_mixtures import CoinMixture, ThreeCoins
from em_tutor.models.mixtures.sequence_models import Sequential
from em_tutor.plots.bounds import BoundScene, CutPanel, SplitPanel
from em_tutor.plots.coins import Story
from em_tutor.plots.comparison import Curves
from em_tutor.plots.convergence import convergence, curvature
from em_tutor.plots.labels import fit_labels
from em_tutor.plots.landscapes import BasinMap, Surface
from em_tutor.plots.layouts import layout_for
from em_tutor.plots.lettering import all_families
from em_tutor.plots.own_picture import OwnPicture, call_plot
from em_tutor.plots.panel import Panel, Scene
from em_tutor.plots.progress import tries
from em_tutor.plots.selection import bic, held_out
from em_tutor.plots.sequences import Transitions

__all__ = [
    "basins",
    "bic",
    "bound",
    "bound_parts",
    "convergence",
    "curvature",
    "expectations",
    "fonts",
    "held_out",
    "likelihood",
    "likelihoods",
    "model",
    "parameters",
    "responsibilities",
    "story",
    "surface",
    "transitions",
    "tries",
]


def fonts() -> list[str]:
    """For `plt.rcParams["font.family"]`, so that your own labels can be in Chinese."""
    return all_families()


def model(ax: Axes, trace: Trace, t: int = -1, columns: Sequence[str | int] | None = None) -> Axes:
    """The model over its data, as the replay draws it.

    `columns` picks two for a scatter, or one covariate for a gate or a line.
    """
    scene = Scene.of(trace)
    if columns is not None:
        scene.columns = scene.narrator.axes(columns)
    return _draw(layout_for(scene).model, ax, scene, t)


def story(ax: Axes, trace: Trace, t: int = 0) -> Axes:
    """The three-coin story: A picks a coin, which is tossed; z is hidden and x is seen."""
    scene = Scene.of(trace)
    if not isinstance(trace.model, ThreeCoins | CoinMixture) or trace.data.width > 1 or scene.k > 2:
        message = N_("The story is of two coins, not of {model!r}. Use plots.model.")
        raise refusal(message, model=trace.model)
    return _draw(Story, ax, scene, t)


def expectations(ax: Axes, trace: Trace, t: int = -1) -> Axes:
    """What the E-step finds: a model's named expectations, or a mixture's responsibilities."""
    return _draw(layout_for(scene := Scene.of(trace)).e_step, ax, scene, t)


def responsibilities(ax: Axes, trace: Trace, t: int = -1) -> Axes:
    """The responsibility bar chart."""
    if not Scene.of(trace).k:
        message = N_("{model} is no mixture, and has no responsibilities. Use plots.expectations.")
        raise refusal(message, model=type(trace.model).__name__)
    return expectations(ax, trace, t)


def transitions(ax: Axes, trace: Trace, t: int = -1) -> Axes:
    """The transition matrix of a hidden Markov model, or of each chain in a mixture of them."""
    scene, model = Scene.of(trace), trace.model
    if not isinstance(model, Sequential):
        raise refusal("{model} has no transitions. Use plots.model.", model=type(model).__name__)
    return _draw(Transitions, ax, scene, t)


def parameters(ax: Axes, trace: Trace, t: int = -1) -> Axes:
    """The parameters' paths as far as snapshot t."""
    return _draw(layout_for(scene := Scene.of(trace)).paths, ax, scene, t)


def likelihood(ax: Axes, trace: Trace, t: int = -1) -> Axes:
    """The curve of what the run climbs, or of k-means' distortion, as far as snapshot t."""
    return _draw(layout_for(scene := Scene.of(trace)).score, ax, scene, t)


def bound(ax: Axes, trace: Trace, t: int = 0) -> Axes:
    """ℓ and its lower bound, cut along the line from θᵗ through θᵗ⁺¹."""
    return _draw(CutPanel, ax, BoundScene.of(trace), t)


def bound_parts(ax: Axes, trace: Trace, t: int = 0) -> Axes:
    """ℓ as Q + entropy + gap."""
    return _draw(SplitPanel, ax, BoundScene.of(trace), t)


def surface(ax: Axes, trace: Trace, t: int = -1, over: Sequence[str] | None = None) -> Axes:
    """ℓ `over` one or two parameters, the rest as at the start, with the run's path."""
    return _draw(Surface, ax, Scene.of(trace), t, LikelihoodGrid.of(trace, over))


def basins(ax: Axes, trace: Trace, t: int = -1, over: Sequence[str] | None = None) -> Axes:
    """The same plane, with each start coloured by where EM takes it."""
    return _draw(BasinMap, ax, Scene.of(trace), t, LikelihoodGrid.of(trace, over))


def likelihoods(ax: Axes, runs: Mapping[str, Trace]) -> Axes:
    """The ℓ curves of several named runs."""
    scenes = {name: Scene.of(trace) for name, trace in checked_runs(runs).items()}
    Curves(ax, scenes).draw(Moment.of_snapshot(max(map(len, runs.values()))))
    return fit_labels(ax)


def _draw(panel: Callable[..., Panel], ax: Axes, scene: Scene, t: int, *more: object) -> Axes:
    checks.instance(ax, Axes, "ax", tr("the second result of matplotlib.pyplot.subplots()"))
    steps = len(scene.trace)
    moment = Moment.of_snapshot(checks.whole_number(t, "t", -steps, steps - 1) % steps)
    if panel is OwnPicture:  # on the caller's own axes, just as it is written
        call_plot(ax, scene, moment)
        return ax
    panel(ax, scene, *more).draw(moment)
    return fit_labels(ax)
