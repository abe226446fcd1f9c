"""One learner's way through a quiz: judging, hints and the summary."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from em_tutor.explaining.working import Line, Working, outcome
from em_tutor.language import N_, tr
from em_tutor.language.numerals import count, listing, sentences
from em_tutor.practice.answers import Typed, read
from em_tutor.practice.questions import Question, WrongAnswers
from em_tutor.practice.slips import Slip

WAYS = {"rise": N_("Rise"), "fall": N_("Fall"), "stay": N_("Stay")}
ROUNDING = N_("The difference comes from rounding on the way. The exact value is {exact}.")
# Translators: a slip's name is a label that stands alone, so "Your slip: {slip}" would do as well.
YOUR_SLIP = N_("You {slip}")
SLIPPED = N_("That is what you would get if you {slips}.")
ROUNDING_OR_SLIP = N_(
    "Rounding on the way can give that. The exact value is {exact}. You would get much the same "
    "if you {slips}, so check your working."
)


class Feedback(NamedTuple):
    kind: str  # "right", "wrong", or "note" if the answer could not be judged
    lead: str
    text: str = ""


class QuizSession:
    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = list(questions)
        self.number = 0
        self.settled = False  # the current question's answer is known
        self.hints_taken = 0
        self.accepted: dict[int, dict[Any, float]] = defaultdict(dict)  # answers, by snapshot
        self.to_review: set[int] = set()  # the questions that took a hint, or a second try
        self.slips: list[Slip] = []

    @property
    def finished(self) -> bool:
        return self.number == len(self.questions)

    @property
    def question(self) -> Question:
        return self.questions[min(self.number, len(self.questions) - 1)]

    @property
    def revealed(self) -> int:
        """The last half-step of which nothing remains to be asked."""
        coming = self.questions[self.number + self.settled :]
        return coming[0].position - 1 if coming else self.questions[-1].position

    def advance(self) -> None:
        self.number, self.settled, self.hints_taken = self.number + 1, False, 0

    def answer(self, text: str) -> Feedback:
        question = self.question
        if not isinstance(question.answer, str):
            try:
                feedback = self._judge(read(text), question.answer)
            except ValueError as error:
                return Feedback("note", "", str(error))
        elif text == question.answer:
            feedback = Feedback("right", tr("Right."), question.result)
        else:
            feedback = Feedback("wrong", tr("No."), sentences(question.result, *question.hints))
        self.settled = feedback.kind == "right" or isinstance(question.answer, str)
        if feedback.kind == "wrong":
            self.to_review.add(self.number)
        return feedback

    def _judge(self, typed: Typed, truth: float) -> Feedback:
        question, miss = self.question, abs(typed.value - truth)
        if typed.fits(truth) or (typed.value == 0 and abs(truth) <= question.zero):
            return self._accept(typed, question.result)
        assert question.rounded
        rounded, slips = question.rounded(self.accepted), _fitting(typed, question.slips)
        if typed.fits_between(rounded.low, rounded.high) or typed.fits_any(rounded.coarse):
            # The number cannot tell a slip from rounding, and right working is never wrong.
            remark, exact = ROUNDING_OR_SLIP if slips else ROUNDING, outcome(truth)[2:]
            return self._accept(typed, _naming(slips, remark, exact=exact))
        if typed.figures == 1 and miss <= typed.precision:
            return Feedback("note", "", tr("Give at least two significant figures, or a fraction."))
        if slips := slips or _fitting(typed, question.rounded_slips(self.accepted)):
            self.slips += slips
            return Feedback("wrong", tr("Not yet."), _naming(slips, SLIPPED))
        if Typed(typed.value / 100, typed.precision / 100, typed.figures).fits(truth):
            return Feedback("note", "", tr("If that is a percentage, add the % sign."))
        if typed.figures > 1 and typed.fits_any(rounded.too_coarse):
            advice = tr("Rounding too early can give that. Keep at least three figures on the way.")
            return Feedback("note", tr("Too rough."), advice)
        if typed.figures > 1 and miss <= 2 * typed.precision:
            return Feedback("note", tr("Close."), tr("Check the rounding of your last digit."))
        advice = tr("That is none of the usual slips. Try again, or take a hint.")
        return Feedback("wrong", tr("Not yet."), advice)

    def _accept(self, typed: Typed, text: str) -> Feedback:
        if self.question.about:
            t, key = self.question.about
            self.accepted[t][key] = typed.value
        return Feedback("right", tr("Right."), text)

    def hint(self) -> Feedback:
        """The formula, then the numbers in it, then the answer."""
        hints, self.hints_taken = self.question.hints, self.hints_taken + 1
        self.to_review.add(self.number)
        if (n := self.hints_taken) <= len(hints):
            return Feedback("note", tr("Hint {n}.", n=n), hints[n - 1])
        self.settled = True
        return Feedback("note", tr("The answer."), self.question.result)

    @property
    def score(self) -> str:
        total, said = len(self.questions), N_("You answered {n} of {all} unaided at the first try.")
        return tr(said, n=total - len(self.to_review), all=count(total, "question"))

    def review(self) -> list[Working]:
        if not self.to_review:
            return [Working(tr("Nothing to review"), [], tr("Try a run from another start."))]
        topics = Counter(self.questions[number].topic for number in sorted(self.to_review))
        lines = [Line(f"{topic}:", "", count(n, "question")) for topic, n in topics.items()]
        slips = {tr(YOUR_SLIP, slip=tr(slip.name)): tr(slip.mend) for slip in self.slips}
        return [Working(tr("To review"), lines), *(Working(s, [], slips[s]) for s in slips)]


def _fitting(typed: Typed, wrong_answers: WrongAnswers) -> list[Slip]:
    return list(dict.fromkeys(slip for slip, value in wrong_answers if typed.fits(value)))


def _naming(slips: list[Slip], remark: str, **fields: str) -> str:
    names = slips and listing((tr(slip.name) for slip in slips), "or")
    return sentences(tr(remark, slips=names, **fields), *(tr(slip.mend) for slip in slips))
