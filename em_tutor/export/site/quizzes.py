"""A quiz by choice: every answer that a page offers, with what the quiz's own judge says of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from random import Random
from statistics import median
from typing import Any, NamedTuple

from em_tutor.explaining.narrator import Narrator
from em_tutor.export.site.frames import Frames, encoded
from em_tutor.language import rewritten, tr
from em_tutor.language.catalogues import ENGLISH
from em_tutor.language.markup import render
from em_tutor.player.quiz_film import quiz_film
from em_tutor.practice.questions import Question
from em_tutor.practice.quiz_session import WAYS, Feedback, QuizSession

FEWEST_WRONG, MOST_WRONG = 3, 4
FIGURES, MOST_PLACES = 3, 7
MOST_SPACES = 40


class Choice(NamedTuple):
    label: str
    feedback: Feedback


def choices(question: Question) -> list[Choice]:
    """The right answer among the slips', written alike and shuffled."""
    if isinstance(question.answer, str):
        return [Choice(tr(word), _judged(question, way)) for way, word in WAYS.items()]
    assert question.rounded
    # This is slow, and the same for every choice.
    answer, rounded = question.answer, question.rounded(defaultdict(dict))
    question = replace(question, rounded=lambda _: rounded)
    truth = 0.0 if _judged(question, "0").kind == "right" else answer
    random = Random(f"{rewritten(question.prompt, ENGLISH)}{truth:.3g}")
    # A slip that is far smaller than the truth would lengthen every number, and tempt nobody.
    most = _places(truth or 0.1) + 1
    slips = [value for _, value in question.slips if _places(value) <= most]
    random.shuffle(slips)
    places = max(map(_places, [truth or 1, *slips]))
    found = {(right := _written(truth, places)): _judged(question, right)}

    def offer(values: Iterable[float], most: int) -> None:
        for label in (_written(value, places) for value in values):
            # What rounding could also give would be a second right answer.
            if len(found) <= most and (said := _judged(question, label)).kind == "wrong":
                found.setdefault(label, said)

    offer(slips, MOST_WRONG)
    offer(_stand_ins(truth, slips, random), FEWEST_WRONG)
    return [Choice(*pair) for pair in random.sample(list(found.items()), len(found))]


def _judged(question: Question, answer: str) -> Feedback:
    return QuizSession([question]).answer(answer)


def _places(value: float) -> int:
    """The decimal places that give it its significant figures."""
    return max(0, FIGURES - 1 - math.floor(math.log10(abs(value)))) if value else 0


def _written(value: float, places: int) -> str:
    text = f"{value:.{FIGURES - 1}e}" if places > MOST_PLACES else f"{value:z.{places}f}"
    return text.replace("-", "−")


def _stand_ins(truth: float, slips: list[float], random: Random) -> Iterator[float]:
    """For a question with few slips: numbers as round as the truth, which has any rank among them.

    They are spaced about as widely as the slips are.
    """
    figures = next((n for n in range(1, 7) if math.isclose(float(f"{truth:.{n}g}"), truth)), 7)
    misses = [abs(slip / truth - 1) for slip in slips if truth and not math.isclose(slip, truth)]
    spacing = min(max(median(misses or [1]), 0.05), 0.45)
    below = random.randint(0, FEWEST_WRONG)
    nearest = sorted((k - below for k in range(FEWEST_WRONG + 1) if k != below), key=abs)
    further = (sign * k for k in range(1, MOST_SPACES) for sign in random.sample([-1, 1], 2))
    for spaces in chain(nearest, further):
        factor = math.exp(spacing * (spaces + random.uniform(-0.2, 0.2)))
        # What may be a probability stays one: its odds are scaled.
        value = truth * factor / (1 - truth + truth * factor) if 0 < truth < 1 else truth * factor
        yield float(f"{value or math.log(factor):.{figures}g}")


def quiz(frames: Frames, narrator: Narrator, questions: list[Question]) -> dict[str, Any]:
    """What site.js needs to ask it: each question's film before and after, and all that is said."""
    session = QuizSession(questions)
    first = quiz_film(narrator, session)
    picture = cache(lambda position: encoded(first, position))  # only the words change

    def shown() -> list[str]:
        film = quiz_film(narrator, session)
        return [frames.frame(film, p, picture(p)) for p in range(film.last + 1)]

    asked = []
    for number, question in enumerate(questions, 1):
        lead = tr("{number} of {all}.", number=number, all=len(questions))
        offered = [
            {"label": label, "right": feedback.kind == "right", "said": _message(feedback)}
            for label, feedback in choices(question)
        ]
        asking, hints = shown(), []
        while not session.settled:
            hints.append(_message(session.hint()))
        asked.append(
            {
                "prompt": _message(Feedback("note", lead, question.prompt)),
                "topic": question.topic,
                "choices": offered,
                "oneTry": isinstance(question.answer, str),
                "hints": hints,
                "asking": asking,
                "settled": shown(),
            }
        )
        session.advance()
    scores = []
    for missed in range(len(questions) + 1):
        session.to_review = set(range(missed))
        scores.append(_message(Feedback("note", tr("Finished."), session.score)))
    return {"questions": asked, "scores": scores}


def _message(feedback: Feedback) -> str:
    return render("message.html", **feedback._asdict())
