"""`quiz`: predict each half-step before it is shown."""

from functools import partial

import ipywidgets

from em_tutor.core import checks
from em_tutor.engine.rules import Hard, Plain
from em_tutor.engine.trace import Trace
from em_tutor.explaining.narrator import narrator_for
from em_tutor.language import refusal, tr
from em_tutor.player.quiz_film import quiz_film
from em_tutor.practice.questions import questions
from em_tutor.practice.quiz_session import WAYS, Feedback, QuizSession
from em_tutor.practice.slips.smoothing import smoothed_by_hand
from em_tutor.widgets.controls import Message, row, set_visible, with_label
from em_tutor.widgets.screen import Screen
from em_tutor.widgets.wiring import Wiring


class Quiz(Screen):
    def __init__(self, trace: Trace, iterations: int) -> None:
        self.narrator = narrator_for(trace)
        if type(trace.rule) not in (Plain, Hard) or (trace.penalty and not smoothed_by_hand(trace)):
            raise refusal(
                "quiz asks about plain or hard EM, and about Smoothing in a mixture of coins, "
                "Gaussians, lines or classes. Fit without the rule or penalty."
            )
        iterations = checks.whole_number(iterations, "iterations", 1, 50)
        self.session = QuizSession(questions(self.narrator, iterations))
        if not self.session.questions:
            raise refusal(
                "This run takes no step, and its E-step is too long to work by hand. "
                "Fit with iterations=1 or more, or to a few rows."
            )
        self.prompt, self.feedback, self.wiring = Message(), Message(), Wiring()
        self.answer = with_label(
            ipywidgets.Text, tr("Your answer"), "290px", placeholder="0.36, 4/11, 36% …",
            continuous_update=False,
        )  # fmt: skip
        button = partial(self.wiring.button, quick=True)
        self.check = button(
            tr("Check"), lambda: self._answer(self.answer.value), button_style="primary"
        )
        self.directions = [
            button(tr(word), partial(self._answer, way)) for way, word in WAYS.items()
        ]
        self.hint = button(tr("Hint"), self._hint)
        self.onward = button(tr("Continue"), self._continue, button_style="primary")
        super().__init__(quiz_film(self.narrator, self.session))
        self.script.on(
            "entered", lambda text: self.wiring.attempt(partial(self._enter, text), True)
        )
        self._set_controls()
        controls = row(self.answer, self.check, *self.directions, self.hint, self.onward)
        controls.add_class("em-once")
        self.add_class("em-quiz")
        self.lay_out(self.player, self.prompt, controls, self.feedback, self.wiring.message)

    def summary(self) -> list[str]:
        return [*self.film.summary(), *(question.prompt for question in self.session.questions)]

    @property
    def asking(self) -> bool:
        return not (self.session.settled or self.session.finished)

    def _set_controls(self) -> None:
        session, question = self.session, self.session.question
        numeric, asking = not isinstance(question.answer, str), self.asking
        if session.finished:
            self.prompt.say(session.score, lead=tr("Finished."))
        else:
            lead = tr("{number} of {all}.", number=session.number + 1, all=len(session.questions))
            self.prompt.say(question.prompt, lead=lead)
        set_visible(self.answer, numeric and not session.finished)
        set_visible(self.check, numeric and asking)
        for direction in self.directions:
            set_visible(direction, asking and not numeric)
        set_visible(self.hint, asking)
        set_visible(self.onward, not asking)
        self.hint.description = (
            tr("Hint") if session.hints_taken < len(question.hints) else tr("Show the answer")
        )
        self.onward.description = tr("Start again") if session.finished else tr("Continue")

    def _show(self) -> None:
        self._set_controls()
        self.player.show(film := quiz_film(self.narrator, self.session), film.last)
        if hasattr(self.onward, "focus"):  # ipywidgets 8; the control just used is now hidden
            visible = (
                c for c in (self.onward, self.answer, *self.directions) if c.layout.display is None
            )
            next(visible).focus()

    def _enter(self, text: str) -> None:
        self._answer(text) if self.asking else self._continue()

    def _answer(self, text: str) -> None:
        if self.asking:
            self._react(self.session.answer(text))

    def _hint(self) -> None:
        if self.asking:
            self._react(self.session.hint())

    def _react(self, feedback: Feedback) -> None:
        self.feedback.say(feedback.text, feedback.kind, feedback.lead)
        self._show() if self.session.settled else self._set_controls()

    def _continue(self) -> None:
        if self.session.finished:
            self.session = QuizSession(self.session.questions)
        elif self.session.settled:  # a second click must not skip a question
            self.session.advance()
        self.answer.value = ""
        self.feedback.say()
        self._show()


def quiz(trace: Trace, iterations: int = 2) -> Quiz:
    """Asks for a number or a direction before each half-step of the first `iterations`."""
    return Quiz(trace, iterations)
