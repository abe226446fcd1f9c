"""`quiz`: predict each half-step before it is shown."""

from __future__ import annotations

from functools import partial

import ipywidgets

from em_tutor import checks
from em_tutor.engine.playground import check_adjustable
from em_tutor.engine.trace import Trace
from em_tutor.explaining.bound import shows_bound
from em_tutor.explaining.narrators import narrator_for
from em_tutor.player.quiz_film import QuizFilm
from em_tutor.practice.questions import DIRECTIONS, questions
from em_tutor.practice.sitting import Feedback, Sitting
from em_tutor.widgets.controls import Message, button, labelled, row, set_visible
from em_tutor.widgets.screen import Screen


class Quiz(Screen):
    def __init__(self, trace: Trace, iterations: int) -> None:
        self.narrator = narrator_for(trace)
        check_adjustable(trace.run, "quiz")
        if not shows_bound(trace):
            raise ValueError("quiz asks about plain or hard EM. Fit without the rule or penalty.")
        iterations = checks.whole_number(iterations, "iterations", 1, 50)
        self.sitting = Sitting(questions(self.narrator, iterations))
        self.prompt, self.feedback = Message(), Message()
        self.answer = labelled(
            ipywidgets.Text, "Your answer", "290px", placeholder="0.36, 4/11, 36% …"
        )
        # The browser reports Enter, and then the new text. Clicking elsewhere commits nothing.
        self.answer.continuous_update = self.entered = False
        self.answer.on_msg(lambda _, message, buffers: self._enter())
        self.answer.observe(lambda _: self._check() if self.entered else None, "value")
        self.check = button("Check", self._check, button_style="primary")
        self.directions = [button(word.title(), partial(self._answer, word)) for word in DIRECTIONS]
        self.hint = button("Hint", lambda: self._react(self.sitting.hint()))
        self.onward = button("Continue", self._continue, button_style="primary")
        super().__init__(QuizFilm(self.narrator, self.sitting))
        self._dress()
        controls = row(self.answer, self.check, *self.directions, self.hint, self.onward)
        self.children = [self.player, self.prompt, controls, self.feedback]

    def _dress(self) -> None:
        sitting, question = self.sitting, self.sitting.question
        numeric, asking = (
            not isinstance(question.answer, str),
            not (sitting.settled or sitting.finished),
        )
        if sitting.finished:
            self.prompt.say(sitting.score, lead="Finished.")
        else:
            self.prompt.say(
                question.prompt, lead=f"{sitting.number + 1} of {len(sitting.questions)}."
            )
        set_visible(self.answer, numeric and not sitting.finished)
        set_visible(self.check, numeric and asking)
        for direction in self.directions:
            set_visible(direction, asking and not numeric)
        set_visible(self.hint, asking)
        set_visible(self.onward, not asking)
        self.hint.description = (
            "Hint" if sitting.hints_taken < len(question.hints) else "Show the answer"
        )
        self.onward.description = "Start again" if sitting.finished else "Continue"

    def _show(self) -> None:
        self._dress()
        self.player.show(film := QuizFilm(self.narrator, self.sitting), film.last)
        if hasattr(self.onward, "focus"):  # ipywidgets 8; the control just used is now hidden
            visible = (
                c for c in (self.onward, self.answer, *self.directions) if c.layout.display is None
            )
            next(visible).focus()

    def _enter(self) -> None:
        self.entered = not self.sitting.settled
        if self.sitting.settled:
            self._continue()

    def _check(self) -> None:
        self.entered = False
        self._answer(self.answer.value)

    def _answer(self, text: str) -> None:
        if not (self.sitting.settled or self.sitting.finished):
            self._react(self.sitting.answer(text))

    def _react(self, feedback: Feedback) -> None:
        self.feedback.say(feedback.text, feedback.kind, feedback.lead)
        self._show() if self.sitting.settled else self._dress()

    def _continue(self) -> None:
        if self.sitting.finished:
            self.sitting = Sitting(self.sitting.questions)
        elif self.sitting.settled:  # a second click must not skip a question
            self.sitting.advance()
        self.entered, self.answer.value = False, ""
        self.feedback.say()
        self._show()


def quiz(trace: Trace, iterations: int = 2) -> Quiz:
    """Asks for a number or a direction before each half-step of the first `iterations`."""
    return Quiz(trace, iterations)
