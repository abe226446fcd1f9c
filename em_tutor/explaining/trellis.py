"""The trellis of one sequence, a column at a time, in the textbook's unscaled numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from em_tutor.core.frozen import Array
from em_tutor.explaining.working import Line, Working, equals, factor, from_log, outcome, vector
from em_tutor.language import N_, refusal, tr, tr_as
from em_tutor.language.numerals import is_exact, listing, score, subscript, superscript
from em_tutor.models.mixtures.trellis import Trellis

MOST_POSITIONS, MOST_STATES = 40, 4

MEANINGS = {
    "α": N_("α is the chance of all that was seen so far, and of being in this state now."),
    "β": N_("β is the chance of all that is still to come, given this state now."),
    "γ": N_("γ is the chance of this state now, given the whole sequence."),
    "ξ": N_("ξ is the chance of this state now and that one next, given the whole sequence."),
    "δ": N_("δ is as α, but for the likeliest path to this state alone."),
}
DENSITY_MEANINGS = {
    "α": N_("α is the density of all that was seen so far, jointly with being in this state now."),
    "β": N_("β is the density of all that is still to come, given this state now."),
}
DENSITY_CAPTIONS = {
    "α": N_("The forward pass begins: each state's chance of starting, times its density at x₁."),
    "P": N_("Every path ends in some state, so the last α add up to P(x), which is a density."),
}
FIRST_CAPTIONS = {
    "start": N_("Each column is a position, and each row a state. A path takes one from each."),
    "α": N_("The forward pass begins: each state's chance of starting, times that of showing x₁."),
    "P": N_("Every path ends in some state, so the last column of α adds up to P(x)."),
    "β": N_("The backward pass begins at the end. Nothing is left to come, so β is 1."),
    "δ": N_("Viterbi's algorithm looks for the one likeliest path. It begins as α does."),
}
CAPTIONS = {
    "α": N_("Forward to position {now}: add up the ways in, then multiply by what was seen there."),
    "β": N_("Back to position {now}: add up the ways on, each with what position {next} shows."),
    "γ": N_("α has the past and β the future. Their product, over P(x), is γ at position {now}."),
    "ξ": N_("From position {now} to {next}, each passage gets its share of P(x). That is ξ."),
    "δ": N_("Forward to position {now} again, but each state keeps only its best way in."),
}


class Step(NamedTuple):
    table: str  # one of MEANINGS, or "start", "P" or "path"
    column: int  # the position that it works on, from 0

    @property
    def title(self) -> str:
        others = {"start": tr("Start"), "P": "P(x)", "path": tr("Viterbi")}
        return others.get(self.table) or self.table + subscript(self.column + 1)

    @property
    def half(self) -> str:
        """As a `Moment` has, for the look of its badge."""
        return "start" if self.table == "start" else "E"


class TrellisNarrator:
    """For one of a run's sequences, under the parameters of snapshot t."""

    def __init__(self, narrator: Any, t: int = 0, sequence: int = 0) -> None:
        _check_drawable(narrator, sequence)
        self.narrator, self.t, self.names = narrator, t, narrator.names
        first, length = narrator.rows.starts[sequence], narrator.rows.lengths[sequence]
        self.length, self.states = int(length), range(len(self.names))
        self.positions = range(first, first + length)  # among all the run's
        self.rows = replace(narrator.rows[first : first + length], lengths=np.array([length]))
        self.model = narrator.trace[t].model
        self.densities = not self.model.emission.counts_outcomes
        self.meanings = MEANINGS | (DENSITY_MEANINGS if self.densities else {})
        self.trellis = Trellis.of(self.model, self.rows)
        if not np.isfinite(self.trellis.log_likelihood):
            message = N_("Under θ{t}, sequence {number:,} has no usable P(x). Choose another.")
            raise refusal(message, t=superscript(t), number=sequence + 1)
        columns, last = range(self.length), self.length - 1
        self.steps = [
            Step("start", 0),
            *(Step("α", i) for i in columns),
            Step("P", last),
            *(Step("β", i) for i in reversed(columns)),
            *(Step("γ", i) for i in columns),
            *(Step("ξ", i) for i in columns[:-1]),
            *(Step("δ", i) for i in columns),
            Step("path", next(iter(self.disputed), 0)),
        ]

    @cached_property
    def logs(self) -> dict[str, Array]:
        own = self.trellis
        tables = own.log_alpha, own.log_beta, own.log_gamma, own.log_xi, own.log_delta
        return dict(zip(MEANINGS, tables, strict=True))

    @cached_property
    def path(self) -> list[int]:
        return self.trellis.path(self.rows).tolist()

    @cached_property
    def disputed(self) -> list[int]:
        """The positions at which some state has a larger γ than the path's."""
        gamma = self.logs["γ"]
        on_path = gamma[range(self.length), self.path]
        return np.flatnonzero(gamma.max(axis=1) > on_path + 1e-9).tolist()

    def seen(self, i: int) -> str:
        return self.narrator.emission.describe(self.positions[i])

    def seen_and_known(self, i: int) -> str:
        return self.narrator.with_label(self.positions[i], self.seen(i))

    def symbol(self, table: str, i: int, *states: int) -> str:
        return f"{table}{subscript(i + 1)}({self.narrator.passage(*states)})"

    # The words.

    def caption(self, step: Step) -> str:
        if step.table == "path":
            return self._path_caption()
        opens = step == next(each for each in self.steps if each.table == step.table)
        if opens and step.table in FIRST_CAPTIONS:
            return tr((FIRST_CAPTIONS | (DENSITY_CAPTIONS if self.densities else {}))[step.table])
        return tr(CAPTIONS[step.table], now=step.column + 1, next=step.column + 2)

    def _path_caption(self) -> str:
        if not self.disputed:
            return tr("Read back from the largest last δ. Here the path has each largest γ too.")
        return tr(
            "Read back from the largest last δ. At position {i} the path takes {taken}, though "
            "{other} has the larger γ.",
            i=(i := self.disputed[0]) + 1,
            taken=self.names[self.path[i]],
            other=self.names[self.logs["γ"][i].argmax()],
        )

    def workings(self, step: Step, states: Sequence[int], in_full: bool) -> list[Working]:
        table, i = step
        if table == "start":
            return self.givens(range(min(self.length, 4)))
        if table == "P":
            note = tr("Its logarithm is ℓ = {value}.", value=score(self.trellis.log_likelihood))
            title = N_("The chance of the sequence")
            title = N_("The density of the sequence") if self.densities else title
            return [Working(tr(title), [self.total()], note)]
        if table == "path":
            return self._path_workings()
        cells = product(states, self.states) if table == "ξ" else product(states)
        lines = [self.line(table, i, *cell) for cell in cells]
        lines[1:] = [replace(line, formula="") for line in lines[1:]]
        shown = i + (table in "βξ" and i + 1 < self.length)  # the position whose x is used
        title = tr("{step}, where position {i} shows {seen}", step=step.title, i=shown + 1,
                   seen=self.seen_and_known(shown))  # fmt: skip
        if in_full or len(lines) <= MOST_STATES:
            return [Working(title, lines, tr(self.meanings[table]))]
        first, others = lines[: len(self.states)], lines[len(self.states) :]
        results, note = [replace(line, numbers="") for line in others], tr(self.meanings[table])
        return [Working(title, first), Working(tr("In the same way"), results, note)]

    def givens(self, columns: Iterable[int]) -> list[Working]:
        """The parameters, with the emissions as these positions need them."""

        def row(name: str, values: Array, formula: str = "", k: int | None = None) -> Line:
            sign = "=" if all(is_exact(value, 6) for value in values) else "≈"
            return Line(name, "", f"{sign} {vector(values.tolist())}", formula, k)

        order = tr("in turn for {events}", events=listing(self.names))
        chain = [row(tr_as("of a chain", "start"), self.model.initial, order)]
        for k, name in enumerate(self.narrator.states):
            chain.append(row(f"A({name}→·)", self.model.transitions[k], k=k))
        emitted, name = np.exp(self.trellis.log_emitted), N_("P({seen} | state)")
        own = {(self.seen_and_known(i), emitted[i].tobytes()): emitted[i] for i in columns}
        lines = [row(tr(name, seen=seen), values) for (seen, _), values in own.items()]
        return [Working(tr("The parameters, θ{t}", t=superscript(self.t)), chain + lines)]

    def _path_workings(self) -> list[Working]:
        def chance(path: Sequence[int], title: str) -> Working:
            own, steps = self.trellis, (path[:-1], path[1:])
            moves = np.append(own.log_initial[path[0]], own.log_transitions[steps])
            logs = np.column_stack([moves, own.log_emitted[range(self.length), path]]).ravel()
            numbers = _product(*logs[:8]) + (" × …" if len(logs) > 8 else "")
            result = Line(tr("P(path, x)"), numbers, from_log(logs.sum(), equals))
            states = " → ".join(self.narrator.states[k] for k in path)
            return Working(title, [Line(states, "", ""), result])

        found = [chance(self.path, tr("The likeliest path"))]
        if self.disputed:
            each = self.logs["γ"].argmax(axis=1).tolist()
            found.append(chance(each, tr("The likeliest state at each position")))
        return found

    # The arithmetic.

    def total(self) -> Line:
        numbers = " + ".join(map(from_log, self.logs["α"][-1]))
        result = from_log(self.trellis.log_likelihood, equals)
        return Line("P(x)", numbers, result, tr("P(x) = Σ α at the last position"))

    def line(self, table: str, i: int, *states: int) -> Line:
        write: Any = {"β": self._backward, "γ": self._state, "ξ": self._passage}.get(table)
        numbers, formula = write(i, *states) if write else self._forward(table, i, *states)
        log = self.logs[table][(i, *states)]
        result = outcome(np.exp(log)) if table in "γξ" else from_log(log, equals)
        return Line(self.symbol(table, i, *states), numbers, result, formula, states[0])

    def _forward(self, table: str, i: int, k: int) -> tuple[str, str]:
        own, emitted = self.trellis, self.trellis.log_emitted[i, k]
        if i == 0:
            formula = tr("{letter} = start × P(x | state)", letter=table)
            return _product(own.log_initial[k], emitted), formula
        ways = list(map(_product, self.logs[table][i - 1], own.log_transitions[:, k]))
        if table == "δ":
            formula = tr("δ = max(δ before × A) × P(x | state)")
            return f"max({', '.join(ways)}) × {_product(emitted)}", formula
        formula = tr("α = (Σ α before × A) × P(x | state)")
        return f"({' + '.join(ways)}) × {_product(emitted)}", formula

    def _backward(self, i: int, k: int) -> tuple[str, str]:
        if i + 1 == self.length:
            return "", tr("β = 1, as nothing follows")
        own = self.trellis
        ways = map(_product, own.log_transitions[k], own.log_emitted[i + 1], own.log_beta[i + 1])
        return " + ".join(ways), tr("β = Σ A × P(next x | next state) × next β")

    def _state(self, i: int, k: int) -> tuple[str, str]:
        return self._share(self.logs["α"][i, k], self.logs["β"][i, k]), "γ = α × β / P(x)"

    def _passage(self, i: int, k: int, j: int) -> tuple[str, str]:
        own = self.trellis
        before = own.log_alpha[i, k], own.log_transitions[k, j]
        numbers = self._share(*before, own.log_emitted[i + 1, j], own.log_beta[i + 1, j])
        return numbers, tr("ξ = α × A × P(next x | next state) × next β / P(x)")

    def _share(self, *logs: float) -> str:
        return f"{_product(*logs)} / {_product(self.trellis.log_likelihood)}"


def _product(*logs: float) -> str:
    return " × ".join(from_log(log, factor) for log in logs)


def _check_drawable(narrator: Any, sequence: int) -> None:
    if (k := len(narrator.names)) > MOST_STATES:
        raise refusal(
            "This model has {k:,} states, but a trellis has room for {most}. Fit fewer, or use "
            "the model's forward, backward and viterbi.",
            k=k,
            most=MOST_STATES,
        )
    if (length := narrator.rows.lengths[sequence]) > MOST_POSITIONS:
        raise refusal(
            "Sequence {number:,} has {length:,} positions, but a trellis is worked for at most "
            "{most}. Take a piece of it, as in fit(trace.model, x[:10], iterations=1).",
            number=sequence + 1,
            length=length,
            most=MOST_POSITIONS,
        )
