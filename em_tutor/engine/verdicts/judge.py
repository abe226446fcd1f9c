"""Which verdict a run gets: did it fail, was it cut short, or has it come to rest?"""

from dataclasses import replace

from em_tutor.data import Data
from em_tutor.engine.k_means import is_k_means
from em_tutor.engine.problem import StepFailed
from em_tutor.engine.run import Run
from em_tutor.engine.stops import Stop
from em_tutor.engine.verdicts import failures, k_means, user_models
from em_tutor.engine.verdicts.fixed_points import classify
from em_tutor.engine.verdicts.verdict import Verdict, height_of
from em_tutor.language import N_, tr
from em_tutor.language.numerals import count, decimal, score, sentences
from em_tutor.models.mixtures.mixture_model import MixtureModel


def judge(run: Run, data: Data, stop: Stop | None) -> Verdict:
    verdict = _verdict(run, data, stop)
    if is_k_means(run.start, run):
        return k_means.reworded(verdict, run)
    if not (remark := run.start.remark(data) if verdict.usable else ""):
        return verdict
    return replace(verdict, text=sentences(verdict.message, remark), capped=verdict.warns)


def _verdict(run: Run, data: Data, stop: Stop | None) -> Verdict:
    verdict = failures.collapsed(run, data) or user_models.failure(run)
    if not verdict and run.error and not isinstance(run.error, StepFailed):
        raise run.error
    if verdict := verdict or failures.fell(run) or failures.empty(run):
        return verdict
    if not run.at_rest():
        return _unfinished(run, stop)
    if run.problem.held and not run.start.free_parameters(run.problem.held):
        message = N_("Every parameter is held, so nothing moves: {height}.")
        return Verdict("converged", tr(message, height=height_of(run)))
    if not run.rule.soft:
        message = N_(
            "No row changes sides any more, at ℓ = {value}. Hard labels ignore all doubt, so "
            "plain EM from here may climb further."
        )
        model, said = run.last.model, tr(message, value=score(run.log_likelihoods[-1], 4))
        remark = model.switch.remark(run.rows) if isinstance(model, MixtureModel) else ""
        return Verdict("converged", sentences(said, remark))
    rest = run.fixed_point()
    verdict = failures.faded(rest) or classify(rest, len(run.models) - 1)
    if run.rule.leaps and verdict.kind == "converged":
        took = tr("The run took {passes} over the data.", passes=count(sum(run.passes), "pass"))
        verdict = replace(verdict, text=sentences(verdict.message, took))
    if rest is run:
        return replace(verdict, text=sentences(verdict.message, user_models.caveat(run.start)))
    near = tr(
        "Online EM ended at {height}, within {gap} of where plain EM would.",
        height=height_of(run),
        gap=decimal(rest.objectives[-1] - run.objectives[-1], 2),
    )
    top = tr("That is a local maximum.") if verdict.kind == "converged" else verdict.message
    return replace(verdict, text=sentences(near, top))


def _unfinished(run: Run, stop: Stop | None) -> Verdict:
    capped = not run.exact and not run.meets(stop)
    if run.exact:
        cause = N_("The run ended after the {steps} you asked for, before EM had settled.")
    elif capped:
        cause = N_("The run reached the cap of {steps}, before EM had settled.")
    elif stop:
        cause = N_("{stop} ended the run after {steps}, before EM had settled.")
    else:
        cause = N_(
            "A step too short to measure ended the run after {steps}, before EM had settled."
        )
    cause = tr(cause, steps=count(len(run.models) - 1, "iteration"), stop=repr(stop))
    return Verdict("unfinished", sentences(cause, run.what_is_left()), capped=capped)


def interrupted(steps: int) -> Verdict:
    message = N_("You stopped the run after {steps}. To go on, fit again from trace.model.")
    return Verdict("interrupted", tr(message, steps=count(steps, "iteration")))
