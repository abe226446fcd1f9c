"""Verdicts on runs that give no fit: a component collapsed or emptied, or the objective fell."""

import numpy as np

from em_tutor.data import Data
from em_tutor.engine.run import Run
from em_tutor.engine.verdicts.verdict import Verdict, name_of, symbol_of
from em_tutor.language import N_, tr
from em_tutor.language.numerals import score, sentences
from em_tutor.language.wording import label, worded
from em_tutor.models.mixtures.mixture_model import MixtureModel
from em_tutor.models.mixtures.variational import VariationalCoins

FADED = 1e-6  # a component with less than this share of the data, and under half a row, is gone


def all_known(run: Run) -> bool:
    return run.rows.known is not None and bool(run.rows.is_known[run.rows.occurs].all())


def collapsed(run: Run, data: Data) -> Verdict | None:
    if not run.rejected or "collapsed" not in (found := run.degenerate(run.rejected)):
        return None
    k, mend = int(found["collapsed"][0]), N_("Try penalty=Smoothing(0.1)")
    mend = worded(mend, N_("Try data with more spread"))
    if all_known(run):
        mend = N_("Every row is known, so no start can help. Give it more rows, or use Smoothing")
    elif run.start.k > 1:
        mend = N_("Try another start, fewer components or penalty=Smoothing(0.1)")
        mend = worded(mend, N_("Try another start, or a smaller {k}"))
    advice = N_("{mend}; if a column follows from the others, drop it or keep only the difference.")
    advice = tr(advice if data.width > 1 else N_("{mend}."), mend=tr(mend, k=label("k")))
    message = tr(
        "{component} is collapsing onto {place}. M-step {t} would take its variance to 0 and ℓ "
        "to +∞, which is no fit at all.",
        component=name_of(run, k),
        place=run.rejected.model.emission.collapsed_onto(k, data, run.rows),
        t=len(run.models),
    )
    if run.rows.incomplete:
        advice = sentences(advice, tr("Gaps can cause this, if they leave too few whole rows."))
    return Verdict("collapsed", sentences(message, advice), k)


def fall(run: Run, t: int) -> dict[str, object]:
    """The facts of a step that went down."""
    before, after = map(score, run.objectives[t - 1 : t + 1])
    return {"t": t, "symbol": symbol_of(run), "before": before, "after": after}


def fell(run: Run) -> Verdict | None:
    t = len(run.models)
    if run.fell_at:
        what = tr("M-step {t} lowered {symbol} from {before} to {after}.", **fall(run, run.fell_at))
    elif run.rejected:
        what = N_("M-step {t} gave {model!r}, under which {symbol} is not finite.")
        what = tr(what, t=t, model=run.rejected.model, symbol=symbol_of(run))
    elif run.error:
        what = tr("Iteration {t} broke down. {why}", t=t, why=run.error.args[0])
    else:
        return None
    wrong = tr("EM never does that, so the E-step or the M-step is wrong.")
    if isinstance(run.start, MixtureModel):
        mend = tr("Check that the M-step maximises the responsibility-weighted log-density.")
        return Verdict("fell", sentences(what, wrong, mend))
    if run.fell_at and np.ptp(run.objectives[run.fell_at - 1 :]) < 1e-5 * run.rows.size:
        wrong = tr(
            "So small a fall may be only rounding, as in E[x²] − E[x]² far from 0: centre the "
            "data. Otherwise a step is wrong."
        )
    elif run.fell_at == 1:
        wrong = tr(
            "EM never does that, so a step is wrong, or else the start is out of range, as chances "
            "are that do not sum to 1."
        )
    return Verdict("fell", sentences(what, wrong, tr(CHECK_THE_STEPS)))


CHECK_THE_STEPS = N_(
    "Check that e_step gives the expectation of all that m_step uses (E[z²] is not E[z]²), that "
    "m_step maximises, and that log_probability is of the observed data."
)


def empty(run: Run) -> Verdict | None:
    for k in map(int, run.degenerate(run.last).get("empty", ())):
        message = N_(
            "{component} receives no responsibility in E-step {t}, so its update would be 0/0. "
            "Start it nearer the data with a weight above 0, or use fewer components."
        )
        if all_known(run):
            message = N_(
                "{component} has no row, since every row is known to come from another. Label "
                "some rows as its own, leave some hidden, or use fewer components."
            )
        return Verdict("empty", tr(message, component=name_of(run, k), t=len(run.models)), k)
    return None


def faded(run: Run) -> Verdict | None:
    if not isinstance(run.start, MixtureModel) or isinstance(run.start, VariationalCoins):
        return None
    for k in map(int, np.flatnonzero(run.last.expected.totals < min(FADED * run.rows.size, 0.5))):
        message = N_("{component} has faded away: it explains less than a millionth of the data.")
        mend = tr("Use fewer components, or start it elsewhere.")
        if run.problem.penalty:
            keep = tr("Use fewer components, or keep it alive with Smoothing(alpha, weights=1).")
            mend = worded(keep, mend)
        return Verdict("empty", sentences(tr(message, component=name_of(run, k)), mend), k)
    return None
