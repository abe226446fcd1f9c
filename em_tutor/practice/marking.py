"""Marking a class's answers with the quiz's judge, carrying earlier errors through."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from signal import SIG_IGN, SIGINT, signal
from typing import Any, NamedTuple

import numpy as np

from em_tutor.core.floats import no_float_warnings
from em_tutor.core.protocol import REFUSALS
from em_tutor.data.reading.cells import MISSING
from em_tutor.data.reading.forms import Response, fractions_behind
from em_tutor.language import N_, refusal, tr
from em_tutor.language.markup import Table, render
from em_tutor.language.numerals import as_ascii, decimal, elided, listing, sentences
from em_tutor.practice.answers import Typed, read
from em_tutor.practice.papers import Route, Task
from em_tutor.practice.problems import KINDS
from em_tutor.practice.questions import Question, WrongAnswers
from em_tutor.practice.quiz_session import QuizSession
from em_tutor.practice.rounding import SLACK, RoundedResults
from em_tutor.practice.worksheets import CODE, Worksheet, from_json, worksheet

FAR = 0.1  # out by this fraction, and by half this much, an answer is no rounded slip or step
BLANK = MISSING | {"(空)", "(跳过)", "无"}  # those are how Chinese online forms write one
ROWS_A_WORKER = 40  # fewer do not repay starting a process
OUTCOMES = {
    "right": N_("Right"),
    "carried": N_("Right from earlier answers"),
    "wrong": N_("Wrong"),
    "blank": N_("Blank"),
    "unreadable": N_("Unreadable"),
}
CARRIED = N_(
    "This follows rightly from your own {earlier}, so it earns its mark, although an earlier "
    "error is carried into it."
)
REPEATS = N_("This repeats an earlier wrong answer, so it earns no mark for following from it.")
FOR_THE_LECTURER = {
    "blank": N_("Blank: {questions}."),
    "unreadable": N_("Unreadable: {questions}."),
    "date": N_("Saved as a date, and read as a fraction: {questions}."),
    "close": N_("Nearly right, but given no mark: {questions}."),
}


class Mark(NamedTuple):
    outcome: str  # one of OUTCOMES
    remark: str = ""
    slips: Sequence[tuple[str, str]] = ()  # each one's name and mend
    typed: Typed | None = None
    flag: str = ""  # one of FOR_THE_LECTURER
    text: str = ""  # of a carried answer, as it was judged

    @property
    def earned(self) -> bool:
        return self.outcome in ("right", "carried")


@dataclass
class Script:
    """One row of the form, marked if its sheet is known. Its notes are for the lecturer."""

    response: Response
    problem: str = ""  # the title of those that are counted with it
    symbols: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    feedback: str = ""  # the student's page

    @property
    def total(self) -> int:
        return sum(mark.earned for mark in self.marks)

    @property
    def attempted(self) -> bool:
        return any(mark.outcome != "blank" for mark in self.marks)


class Marker:
    """One student's answers in turn. It remembers them, since later ones are worked from them."""

    def __init__(self, sheet: Worksheet) -> None:
        self.tasks = {task.key: task for task in sheet.tasks}
        self.marks: dict[Any, Mark] = {}
        self.accepted: dict[int, dict[Any, float]] = defaultdict(dict)
        self.waiting: list[tuple[Question, Mark]] = []  # earned, and not yet in `accepted`

    def mark(self, task: Task, text: str) -> Mark:
        text = text.removeprefix("'")
        if float(task.question.answer) < 0 and re.fullmatch(r"\([\d.,]+\)", text):  # as in accounts
            text = f"-{text[1:-1]}"
        if text.lower() in BLANK and not text.startswith("#"):
            mark = Mark("blank", flag="blank")
        elif fractions := fractions_behind(text):
            mark = self._date(task, fractions)
        else:
            mark = self._number(task, text)
        if mark.earned:
            self.waiting.append((task.question, mark))
        self.marks[task.key] = mark
        return mark

    def _date(self, task: Task, fractions: list[str]) -> Mark:
        """A date does not say which number came first, so the reading that makes sense is taken."""
        marks = {text: self._number(task, text) for text in fractions}
        best = max(marks, key=lambda text: (marks[text].earned, bool(marks[text].slips)))
        said = tr("A spreadsheet saved this as a date. It is read as {fraction}.", fraction=best)
        return marks[best]._replace(remark=sentences(said, marks[best].remark), flag="date")

    def _number(self, task: Task, text: str) -> Mark:
        try:
            typed = read(text := _with_two_figures(text))
        except ValueError as error:
            return Mark("unreadable", str(error), flag="unreadable")
        if typed.fits(float(task.question.answer)):
            return Mark("right", typed=typed)
        repeats = any(self._only_repeats(route, typed.value) for route in task.routes[:1])
        reworked = [] if repeats else list(self._reworked(task))
        for earlier, question in reworked:
            plausible = not _is_far(typed, float(question.answer))
            if (
                plausible
                and self._judged(replace(question, rounded_slips=lambda _: []), text).earned
            ):
                return Mark(
                    "carried", tr(CARRIED, earlier=listing(earlier)), typed=typed, text=text
                )
        self._accept_waiting()
        mark = self._judged(_screened(task.question, typed), text)
        for earlier, question in reworked[:1] if mark.outcome == "wrong" else []:
            mark = mark if mark.slips else self._judged(question, text)
            said = N_("From your own {earlier}, it would be {value}.")
            said = tr(said, earlier=listing(earlier), value=decimal(float(question.answer)))
            mark = mark._replace(remark=sentences(mark.remark, said))
        if repeats and not mark.earned:
            mark = mark._replace(remark=sentences(mark.remark, tr(REPEATS)))
        return mark._replace(typed=typed)

    def _accept_waiting(self) -> None:
        """The quiz may take a carried answer for a rounded one, and then allows for it later."""
        while self.waiting:
            question, mark = self.waiting.pop(0)
            if not (question.about and (typed := mark.typed)):
                continue
            if (
                mark.outcome == "right"
                or self._judged(_screened(question, typed), mark.text).earned
            ):
                t, key = question.about
                self.accepted[t][key] = typed.value

    def _only_repeats(self, route: Route, value: float) -> bool:
        """An average of equal numbers, or a product with 0, can be written with no working."""
        same = {k: m for k, m in self.marks.items() if m.typed and m.typed.value == value}
        wrong = {key for key, mark in same.items() if mark.outcome == "wrong"}
        given = {key for key in route.needs if self.marks[key].typed}
        if len(wrong) > 1 and given and given <= wrong:
            return True
        return sum(not same[key].slips for key in wrong) > bool(value)

    def _judged(self, question: Question, text: str) -> Mark:
        session = QuizSession([question])
        session.accepted.update({t: dict(answers) for t, answers in self.accepted.items()})
        feedback = session.answer(text)
        if feedback.kind == "right":
            return Mark("right", feedback.text)
        if feedback.kind == "note":
            return Mark("wrong", feedback.text, flag="close")
        unnamed = tr("That is none of the usual slips.")  # the quiz would offer a hint
        slips = [(slip.name, slip.mend) for slip in session.slips]
        return Mark("wrong", feedback.text if slips else unnamed, slips)

    def _reworked(self, task: Task) -> Iterator[tuple[list[str], Question]]:
        """The question as it stands after this student's errors, with the symbols of those."""
        for route in task.routes:
            marks = {key: self.marks[key] for key in route.needs}
            if erred := [key for key, m in marks.items() if m.typed and m.outcome != "right"]:
                own = [m.typed or self._exact(key) for key, m in marks.items()]
                with suppress(*REFUSALS):  # their numbers may be impossible
                    question = _from_own(task.question, route, own)
                    yield [self.tasks[key].symbol for key in erred], question

    def _exact(self, key: Any) -> Typed:
        return Typed(float(self.tasks[key].question.answer), 0, 6)


def _screened(question: Question, typed: Typed) -> Question:
    """Trying every way of rounding is slow. What is left out here can never cost a mark."""
    right = float(question.answer)
    near = abs(right) * (SLACK / 3 if question.about else SLACK / 10)
    if typed.fits_between(right - near, right + near):
        return replace(question, rounded=lambda accepted: _band(right, near))
    if all(_is_far(typed, value) for _, value in question.slips):
        question = replace(question, rounded_slips=lambda accepted: [])
    if _is_far(typed, right) and (rounded := question.rounded):
        return replace(question, rounded=lambda own: rounded(own)._replace(too_coarse=np.zeros(0)))
    return question


def _is_far(typed: Typed, answer: float) -> bool:
    return abs(typed.value - answer) > FAR * max(abs(answer), 0.5)


def _band(answer: float, room: float) -> RoundedResults:
    return RoundedResults(answer - room, answer + room, np.zeros(0), np.zeros(0))


@no_float_warnings
def _from_own(question: Question, route: Route, own: list[Typed]) -> Question:
    """Each typed number may have had more figures in the working."""
    numbers, steps = np.array([typed.value for typed in own]), [typed.precision for typed in own]
    if not np.isfinite(answer := float(route.work(numbers))):
        raise ArithmeticError

    @cache
    def room() -> float:
        return SLACK * abs(answer) + sum(abs(shift(s)) for s in np.diag(steps) if s.any())

    @no_float_warnings
    def shift(step: Any) -> float:
        """Nothing, if so small a change alters the answer beyond recognition."""
        change = route.work(numbers + step) - answer
        return change if abs(change) < 0.05 * abs(answer) else 0

    def slips(accepted: Any) -> WrongAnswers:
        with suppress(*REFUSALS):
            return route.slips(numbers)
        return []

    return replace(
        question,
        answer=answer,
        about=None,
        slips=[],
        rounded=lambda accepted: _band(answer, room()),
        rounded_slips=slips,
    )


def _with_two_figures(text: str) -> str:
    """A spreadsheet saves 0.30 as 0.3, and the judge takes one figure to be exact."""
    if re.fullmatch(r"-?\d", plain := as_ascii(text)):
        return f"{text}.0"
    return f"{text}0" if re.fullmatch(r"-?0?[.,]0*[1-9]", plain) else text


def mark_class(
    responses: Sequence[Response], kind: str | None = None, own: Sequence[Worksheet] = ()
) -> list[Script]:
    """`kind` is for sheets that are given by number alone; `own` have the lecturer's numbers."""
    mark = partial(_script, kind, {sheet.code: sheet.numbers for sheet in own})
    workers = min(os.cpu_count() or 1, len(responses) // ROWS_A_WORKER, 8)
    if workers < 2:
        scripts = list(map(mark, responses))
    else:
        with ProcessPoolExecutor(workers, initializer=signal, initargs=(SIGINT, SIG_IGN)) as pool:
            scripts = list(pool.map(mark, responses, chunksize=5))
    _note_names(scripts)
    return scripts


def _script(kind: str | None, own: Mapping[str, str], response: Response) -> Script:
    script, sheet = Script(response), None
    try:
        sheet = _sheet(response.sheet, kind, own)
    except ValueError as error:
        script.notes.append(sentences(tr("Not marked."), str(error)))
    else:
        marker, tasks = Marker(sheet), enumerate(sheet.tasks, 1)
        script.problem = sheet.code if sheet.numbers else tr(KINDS[sheet.kind].title)
        script.symbols = [task.symbol for task in sheet.tasks]
        script.marks = [marker.mark(task, response.answers.get(n, "")) for n, task in tasks]
        script.notes += _notes(script)
    script.feedback = render("feedback.html", script=script, sheet=sheet, outcomes=OUTCOMES)
    return script


def _sheet(text: str, kind: str | None, own: Mapping[str, str]) -> Worksheet:
    found = CODE.fullmatch(as_ascii(text).casefold().removesuffix(".0"))
    kinds = {"": kind} | {name.replace("-", ""): name for name in KINDS}
    if not found or (name := re.sub(r"[-\s_]|sheet", "", found["kind"])) not in kinds:
        raise refusal("{sheet!r} is no sheet's code, as coins-7 is.", sheet=text[:40])
    if not (kind := kinds[name]):
        raise refusal("Sheet {sheet!r} could be of any kind. Give --kind.", sheet=text[:40])
    if not found["own"]:
        return worksheet(kind, int(found["seed"]))
    if (code := f"{kind}-own-{found['own']}") not in own:
        raise refusal("The sheet has your own numbers. Give --problem {code}.json.", code=code)
    return from_json(own[code])


def _notes(script: Script) -> Iterator[str]:
    response, marks = script.response, script.marks
    extra = [text for n, text in response.answers.items() if text and not 0 < n <= len(marks)]
    if extra := extra + response.stray:
        yield tr(
            "No question goes with {cells}. Check the sheet's code, and that no comma has split "
            "an answer.",
            cells=listing(repr(cell[:20]) for cell in extra[:5]),
        )
    if not script.attempted:
        yield tr("Every answer is blank.")
        return
    for flag, note in FOR_THE_LECTURER.items():
        if numbers := [f"Q{n}" for n, mark in enumerate(marks, 1) if mark.flag == flag]:
            yield tr(note, questions=listing(numbers))
    if not any(mark.outcome == "right" or mark.slips for mark in marks):
        yield tr("Nothing is right or a usual slip. Check the sheet's code.")


def _note_names(scripts: Sequence[Script]) -> None:
    by_name = defaultdict(list)
    for script in scripts:
        name = unicodedata.normalize("NFKC", script.response.name).casefold()
        by_name[" ".join(name.split())].append(script)
    for script in by_name.pop("", []):
        script.notes.append(tr("The name is blank."))
    for same in (same for same in by_name.values() if len(same) > 1):
        lines = listing(elided([str(script.response.line) for script in same[:8]], len(same)))
        for script in same:
            script.notes.append(tr("This name is on lines {lines}. Each is kept.", lines=lines))


def slip_table(scripts: Sequence[Script]) -> Table:
    """The commonest first. A student counts once for a slip, however often it was made."""
    students, where = Counter[tuple[str, str]](), defaultdict(set)
    for script in scripts:
        made = [(slip, n) for n, mark in enumerate(script.marks, 1) for slip in mark.slips]
        students.update(list(dict(made)))
        for slip, n in made:
            where[slip].add(n)
    rows = [
        [str(n), tr(slip[0]), tr(", ").join(f"Q{q}" for q in sorted(where[slip])), tr(slip[1])]
        for slip, n in students.most_common()
    ]
    return Table(
        tr("The slips made most"), [tr("Students"), tr("Slip"), tr("Where"), tr("Mend")], rows
    )


def question_table(scripts: Sequence[Script]) -> Table:
    """How many had each outcome at each question."""
    outcomes, symbols = (
        defaultdict[int, Counter[str]](Counter),
        defaultdict[int, dict[str, None]](dict),
    )
    for script in scripts:
        for n, (symbol, mark) in enumerate(zip(script.symbols, script.marks, strict=True), 1):
            outcomes[n][mark.outcome] += 1
            symbols[n][symbol] = None
    rows = [
        [f"Q{n}", listing(symbols[n], "or"), *(str(counts[outcome]) for outcome in OUTCOMES)]
        for n, counts in outcomes.items()
    ]
    header = [tr("Question"), tr("Asks for"), *map(tr, OUTCOMES.values())]
    return Table(tr("Question by question"), header, rows)
