"""What a landscape shows, in words."""

from itertools import islice

import numpy as np

from em_tutor.analysis.likelihood_grid import SKETCHED, Detail, LikelihoodGrid
from em_tutor.core.domains import Simplex
from em_tutor.explaining.narrator import Narrator
from em_tutor.explaining.working import Line, Working
from em_tutor.language import N_, tr
from em_tutor.language.numerals import decimal, glossed, labelled, listing, score, sentences

MOST_ENDINGS = 8
WHERE = N_("Where the starts end")
ENDINGS = {
    "converged": N_("a maximum"),
    "ridge": N_("a ridge"),
    "saddle": N_("a saddle"),
    "invalid": N_("no model"),
}


def letter(place: int) -> str:
    return chr(ord("a") + place)


def legend(narrator: Narrator, grid: LikelihoodGrid, note: str, detail: Detail) -> list[Working]:
    if not detail.surface:
        rough = tr("So far it is a sketch from {n} × {n} points.", n=len(SKETCHED))
        note = sentences(rough, note)
    later = tr("This is not worked out yet. You can already click either map to pick a start.")
    endings = _endings(narrator, grid) if detail.basins else Working(tr(WHERE), [], later)
    return [_surface(narrator, grid, note), endings]


def _surface(narrator: Narrator, grid: LikelihoodGrid, note: str) -> Working:
    summing = [slot.array for slot in grid.plane if isinstance(grid.model.domain_of(slot), Simplex)]
    rest = (
        slot for slot in narrator.slots() if slot not in grid.plane and slot.array not in summing
    )
    shown = list(islice(rest, 5))
    values = [f"{narrator.symbol(slot)} = {decimal(grid.model[slot], 3)}" for slot in shown[:4]]
    values += [tr("the rest")] if len(shown) > 4 else []
    curve = len(grid.plane) == 1
    text = (
        tr("Every step of the path lands on this curve.")
        if curve
        else tr("The path lies on this surface.")
    )
    if shown:
        kept = N_("The surface keeps {values} as at the start.")
        kept = N_("The curve keeps {values} as at the start.") if curve else kept
        held = all(narrator.is_held(slot) for slot in shown) and len(shown) < 5
        text = sentences(
            tr(kept, values=listing(values)),
            tr("So does EM.")
            if held
            else tr("EM is free to move off it, so the path is a shadow."),
        )
    return Working(tr("The curve") if curve else tr("The surface"), [], sentences(note, text))


def _endings(narrator: Narrator, grid: LikelihoodGrid) -> Working:
    basins, lines, notes = grid.basins, [], []
    fractions = np.bincount(basins.labels) / len(basins.labels)
    for place, ending in enumerate(basins.endings[:MOST_ENDINGS]):
        what = tr(ENDINGS.get(ending.kind, ending.kind))
        if ending.model:
            what = glossed(what, f"ℓ = {score(ending.objective, 3)}")
        if ending.kind == "converged":
            point = ", ".join(decimal(ending.model[slot], 3) for slot in grid.plane)
            point = f"({point})" if len(grid.plane) > 1 else point
            what = tr("{ending}, at {point}", ending=what, point=point)
        lines.append(Line(labelled(letter(place), what), "", f"{fractions[place]:.1%}"))
    if grid.released:
        note = N_("What is on an axis is not held, so here EM is free to move {names}.")
        notes.append(tr(note, names=listing(grid.released)))
    if len(basins.endings) > MOST_ENDINGS:
        notes.append(tr("The lowest endings are all drawn grey."))
    notes.append(tr("Click either map to pick a start."))
    return Working(tr(WHERE), lines, sentences(*notes))
