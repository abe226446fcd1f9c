"""`save` and `load`: a trace as versioned JSON. docs/files.md describes the format."""

import hashlib
import json
from base64 import b64decode, b64encode
from gettext import NullTranslations
from pathlib import Path
from typing import Any

import numpy as np

from em_tutor import families
from em_tutor.core import checks
from em_tutor.core.frozen import Array
from em_tutor.core.parameters import Training
from em_tutor.data import Data
from em_tutor.data.files import as_path, cause_of, write
from em_tutor.data.sparse import SparseTable
from em_tutor.engine.accelerated import Accelerated
from em_tutor.engine.online import Online
from em_tutor.engine.penalties import L2, Smoothing
from em_tutor.engine.rules import Damped, Hard, Plain
from em_tutor.engine.trace import Trace
from em_tutor.engine.verdicts.verdict import Verdict
from em_tutor.language import N_, refusal, rewritten, tr, written
from em_tutor.language.catalogues import LANGUAGES, catalogue_of, code_in
from em_tutor.language.numerals import sentences

FORMAT, VERSION = "em-tutor trace", 3  # not shown
MOST_BYTES = 4_000_000_000
OPTIONS: Any = {
    kind.__name__: kind for kind in (Plain, Hard, Damped, Online, Accelerated, L2, Smoothing)
}
DATA_FIELDS = [name for name in Data.__dataclass_fields__ if name != "table"]
TYPES = {"f": "<f8", "i": "<i8", "u": "<u8"}
GISTS = {  # for a file that has no translation of its verdict
    "converged": N_("EM came to rest on a maximum."),
    "ridge": N_("Many other parameters fit exactly as well."),
    "saddle": N_("EM is stuck at a point that is no maximum."),
    "unfinished": N_("The run ended before EM had settled."),
    "interrupted": N_("The run ended before EM had settled."),
    "collapsed": N_("A component collapsed, which is no fit at all."),
    "empty": N_("A component was left with no share of the data."),
    "fell": N_("A step went downhill, so the E-step or the M-step is wrong."),
}


def save(trace: Trace, path: str | Path) -> None:
    """Write the whole trace, with its data. A failed write leaves any old file as it was."""
    checks.instance(trace, Trace, "trace", "fit(model, data)")
    data, verdict = trace.data, trace.verdict
    body = {
        "model": _named(trace.history, trace[0].model.parameters),
        "training": trace.history.training._asdict(),
        "run": trace.history.arrays,
        "scored_at": trace.scored_at,
        "scores": trace.scores,
        "passes": trace.counted_passes,
        "rule": _named(trace.rule, vars(trace.rule)),
        "penalty": trace.penalty and _named(trace.penalty, vars(trace.penalty)),
        "hold": trace.hold,
        "verdict": {"kind": verdict.kind, "message": verdict.text, "component": verdict.component},
        "translations": {
            code: rewritten(verdict.text, catalogue_of(code)) for code in LANGUAGES.keys() - {"en"}
        },
        "data": {
            "by_column": None if data.sparse else data.table,
            "sparse": data.table.__getstate__() if data.sparse else None,
            **{name: getattr(data, name) for name in DATA_FIELDS},
        },
    }
    text = _canonical(body)
    head = {"format": FORMAT, "version": VERSION, "sha256": hashlib.sha256(text).hexdigest()}
    write(as_path(path), json.dumps(head)[:-1].encode() + b', "trace": ' + text + b"}\n")


def load(path: str | Path) -> Trace:
    """The trace that was saved, bit for bit. Nothing in the file is ever run."""
    path = as_path(path)
    message = N_("{path} is damaged, or is not a saved trace. Use another copy, or save it again.")
    damaged = refusal(message, path=path)
    try:
        whole = json.loads(path.read_bytes()) if path.stat().st_size <= MOST_BYTES else None
    except OSError as error:
        message = N_("Cannot read {path}: {reason}. Check its name and folder.")
        raise refusal(message, path=path, reason=cause_of(error)) from None
    except (ValueError, RecursionError):
        raise damaged from None
    if not isinstance(whole, dict) or whole.get("format") != FORMAT:
        raise damaged
    if isinstance(version := whole.get("version"), int) and version > VERSION:
        message = N_(
            "{path} is in format version {version}, from a newer em-tutor; this one reads up to "
            "version {newest}. Upgrade em-tutor."
        )
        raise refusal(message, path=path, version=version, newest=VERSION)
    try:
        digest = hashlib.sha256(_canonical(whole["trace"])).hexdigest()
        if version not in range(1, VERSION + 1) or digest != whole["sha256"]:
            raise ValueError
        return _trace(_decoded(whole["trace"]), version)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise damaged from error


def _trace(body: dict[str, Any], version: Any) -> Trace:
    classes = OPTIONS | {name: families.load(at) for name, at in families.built_in_models().items()}
    parts = body["model"], body["rule"], body["penalty"]
    start, rule, penalty = (part and classes[part["class"]](**part["arguments"]) for part in parts)
    saved = body["data"]
    table = SparseTable(**saved["sparse"]) if saved["sparse"] else saved["by_column"]
    data = Data([0]).altered(table=table, **{name: saved.get(name) for name in DATA_FIELDS})
    if saved["sparse"]:
        table.matrix.check_format(full_check=True)
    start.arrange(data)
    if version == 1:  # its BIC counted every word and symbol, whether or not it occurred
        training = start.fitted_to(data).training._replace(absent=())
    else:
        training = Training(**body["training"])
    if version == 2:  # it has only the number of those that are absent
        absent = start.fitted_to(data).training.absent
        training = training._replace(absent=absent if training.absent else ())
    run = start.altered(training=training).with_arrays(body["run"])
    steps = body["scored_at"][-1] + 1
    if any(run.arrays[name].shape != (steps, *a.shape) for name, a in start.arrays.items()):
        raise ValueError
    passes: Any = body.get("passes")
    if np.shape(passes) != ((steps,) if rule.leaps else ()):
        raise ValueError
    scores, verdict = (body["scored_at"], body["scores"]), _verdict(body)
    return Trace(run, *scores, data, rule, penalty, body["hold"], verdict, passes)


def _verdict(body: dict[str, Any]) -> Verdict:
    saved, translations = body["verdict"], body.get("translations", {})
    kind, message = saved["kind"], saved["message"]
    gist = sentences(tr(GISTS[kind]), tr("It was saved only in English: {text}", text=message))

    def write(catalogue: NullTranslations) -> str:
        code = code_in(catalogue)
        return message if code == "en" else translations.get(code) or rewritten(gist, catalogue)

    return Verdict(kind, written(write), saved["component"])


def _named(thing: object, arguments: dict[str, Any]) -> dict[str, Any]:
    name = type(thing).__name__
    if OPTIONS.get(name) is not type(thing) and not families.is_built_in(type(thing)):
        raise refusal(
            "{name} is your own code, which a saved trace cannot hold. Keep the notebook that "
            "fits it, or keep the numbers with trace.to_frame().",
            name=name,
        )
    ordered = {n: list(a.items()) if isinstance(a, dict) else a for n, a in arguments.items()}
    return {"class": name, "arguments": ordered}


def _canonical(body: Any) -> bytes:
    return json.dumps(body, default=_encoded, sort_keys=True, separators=(",", ":")).encode()


def _encoded(value: Array | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value.dtype.kind == "U":
        return {"texts": value.tolist()}
    kind = TYPES[value.dtype.kind]
    text = b64encode(value.astype(kind).tobytes()).decode()
    return {"type": kind, "shape": value.shape, "base64": text}


def _decoded(value: Any) -> Any:
    match value:
        case {"type": kind, "shape": shape, "base64": text} if kind in TYPES.values():
            return np.frombuffer(b64decode(text, validate=True), kind).reshape(shape)
        case {"texts": texts}:
            return np.array(texts, str)
        case dict():
            return {name: _decoded(item) for name, item in value.items()}
        case list():
            return tuple(map(_decoded, value))
    return value
