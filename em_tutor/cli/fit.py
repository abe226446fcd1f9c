"""`em-tutor fit`: fit a mixture to columns of a file."""

import argparse
import sys
from functools import partial
from typing import Any

from em_tutor.analysis import tables
from em_tutor.analysis.tables import ChosenColumns
from em_tutor.cli.parser import Parser
from em_tutor.data.files import PICTURED, as_path, check_replaceable, write
from em_tutor.data.reading.tables import read_both
from em_tutor.export.saving import save
from em_tutor.language import refusal, tr
from em_tutor.language.numerals import score, sentences
from em_tutor.language.wording import at_controls
from em_tutor.models.mixtures.covariance_types import COVARIANCE_TYPES

SEPARATORS = {"\\t": "\t", "tab": "\t", "space": " "}  # which are hard to type
FLAGS = "tosses", "frequencies", "columns", "covariates", "model"


@at_controls({name: f"--{name}" for name in FLAGS} | {"k": "-k"})
def main(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    # These load pandas, for which --help and the other commands need not wait.
    from em_tutor.analysis.columns import column_named, columns_named, preselected, tosses_in
    from em_tutor.explaining.overviews import parameter_table
    from em_tutor.export.spreadsheets import table_csv

    reading = {name: getattr(options, name) for name in ("separator", "decimal", "header", "sheet")}
    table, typed = read_both(options.file, **reading)
    _check_outputs(options)
    for_guess = _covariance_type(options)
    notes = list(table.attrs["notes"])
    tosses = tosses_in(table, options.tosses or "")
    frequencies = options.frequencies and column_named(table, options.frequencies)
    covariates = columns_named(table, options.covariates)
    if not (columns := columns_named(table, options.columns)):
        others = [name for name in table if name not in (tosses, frequencies, *covariates)]
        columns, passed_over = preselected(table[others])
        notes += [sentences(tr("Not used:"), reason) for reason in passed_over]
        if not columns:
            fault, mend = tr("No column looks worth fitting."), tr("Name some with --columns.")
            raise ValueError(sentences(fault, *notes, mend))
    model, keep = options.model or ("gaussians" if for_guess else None), options.keep_missing
    chosen = ChosenColumns(table, columns, tosses, frequencies, model, keep, covariates)
    if not (options.keep_missing or options.drop_missing):
        mend = tr(
            "Pass --keep-missing to fit the values that such rows have, or --drop-missing to "
            "leave them out."
        )
        chosen.check_complete(mend)
    data = chosen.data()
    notes += chosen.notes + chosen.notes_on_missing
    model, k = model or tables.suggested_model(data)[0], options.k
    if k is None:
        suggestion, reason = tables.suggested_fit(data, model, **for_guess)
        k, notes = suggestion.model.k, [*notes, reason]
    found = tables.fitted(data, model, k, options.starts, options.seed, **for_guess)
    trace = found.best

    for note in notes:
        print(note, file=sys.stderr)
    print(parameter_table(trace))
    value, bic = (score(n, 3).replace("−", "-") for n in (trace[-1].log_likelihood, trace.bic))
    print(tr("log-likelihood {value}, BIC {bic}", value=value, bic=bic))
    print(trace.verdict, found.summary, sep="\n")
    if options.responsibilities:
        write(options.responsibilities, table_csv(trace, chosen, typed))
    if options.save:
        save(trace, options.save)
    if options.replay:
        from em_tutor.export.exporting import export

        export(trace, options.replay)


def _covariance_type(options: argparse.Namespace) -> dict[str, Any]:
    if options.covariance_type and (options.model not in (None, "gaussians") or options.covariates):
        raise refusal("Only Gaussians have a covariance type. Leave out --covariance-type.")
    return {"covariance_type": options.covariance_type} if options.covariance_type else {}


def _check_outputs(options: argparse.Namespace) -> None:
    """Before the work is done, not after."""
    replay, table, trace = options.replay, options.responsibilities, options.save
    if replay and replay.suffix.lower() not in PICTURED:
        raise refusal(
            "--replay is {path}, but it must end in .html, .gif, .pdf, .png or .svg.", path=replay
        )
    if table and table.suffix.lower() not in (".csv", ".txt", ""):
        raise refusal("--responsibilities is {path}, but it must end in .csv.", path=table)
    outputs = [(replay, replay and replay.suffix.lower()), (table, ".csv"), (trace, ".json")]
    taken = []
    for path, kind in ((path, kind) for path, kind in outputs if path):
        if (name := str(path.resolve()).casefold()) in taken:
            raise refusal(
                "{path} would be overwritten. Give each file a name of its own.", path=path
            )
        if not path.parent.is_dir():
            raise refusal(
                "There is no folder {path}. Make it, or choose another.", path=path.parent
            )
        check_replaceable(path, kind)
        taken.append(name)
    if trace and trace.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise refusal("--save is {path}, but a trace is no table. End it in .json.", path=trace)


def _parser() -> Parser:
    about = tr("Fit a mixture to a CSV, TSV or xlsx file.")
    parser = Parser(prog="em-tutor fit", description=about)  # not shown
    add = parser.add_argument
    add("file", type=as_path)
    add("--columns", metavar="A,B", help=tr("default: the measurements or answers, less ids"))
    add("-k", type=int, help=tr("the number of components; default: chosen by BIC"))
    usual = tr("default: coins for yes/no or with --tosses, classes for categories")
    add("--model", choices=tables.MODELS, help=usual)
    add("--covariates", metavar="A,B", help=tr("fit lines that predict one column from these"))
    add("--covariance-type", choices=COVARIANCE_TYPES, help=tr("of Gaussians; default: full"))
    add("--tosses", metavar="N|COLUMN", help=tr("the values count heads out of this many"))
    add("--frequencies", metavar="COLUMN", help=tr("how often each row occurred"))
    either = partial(parser.add_mutually_exclusive_group().add_argument, action="store_true")
    either("--keep-missing", help=tr("keep rows with missing values, taken as missing at random"))
    either("--drop-missing", help=tr("leave out rows with missing values"))
    add("--starts", type=int, default=20, help=tr("default: %(default)s"))
    add("--seed", type=int, default=0, help=tr("default: %(default)s"))
    files = parser.add_argument_group(tr("files to write"))
    add = partial(files.add_argument, type=as_path, metavar="FILE")
    add("--replay", help=tr(".html, .gif, .pdf (slides), .png or .svg"))
    add("--responsibilities", help=tr("the table with each row's, as CSV"))
    add("--save", help=tr("the trace, for em.load"))
    add = parser.add_argument_group(tr("if the file leaves it in doubt")).add_argument
    add("--separator", type=lambda s: SEPARATORS.get(s, s), help=tr("a character, tab or space"))
    add("--decimal", metavar="MARK", help=tr(". or ,"))
    add("--header", action=argparse.BooleanOptionalAction)
    add("--sheet", metavar="NAME")
    return parser
