"""Every sentence that a user reads passes through `tr`, whole and with named fields.

Babel extracts the first argument of `tr`, `refusal` and `N_`, and two of `plural` and `tr_as`.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from gettext import NullTranslations
from typing import Any

from em_tutor.language.catalogues import ENGLISH, LANGUAGES, catalogue_of, code_in

VARIABLE = "EM_TUTOR_LANGUAGE"
SPELLING = re.compile(r"(en)(?:[-_]\w+)?|(zh)(?:[-_]hans)?(?:[-_]cn)?")  # as a locale has them


def set_language(language: str) -> None:
    """Speak "en", English, or "zh", simplified Chinese, here and in any program started from here.

    Make a widget again for it to follow.
    """
    global catalogue
    os.environ[VARIABLE] = code = code_of(language, "language")
    catalogue = catalogue_of(code)


def code_of(language: object, name: str) -> str:
    if found := SPELLING.fullmatch(str(language).strip().lower().split(".")[0]):
        return found[1] or found[2]
    message = N_("{name} is {value!r}, but the languages are {known}.")
    known = ", ".join(f"{code!r} ({own_name})" for code, own_name in LANGUAGES.items())
    spoken = ENGLISH if type(catalogue) is _FromTheEnvironment else catalogue
    raise ValueError(spoken.gettext(message).format(name=name, value=language, known=known))


class _FromTheEnvironment:
    """Until the first sentence, so that a wrong setting can still be reported, or overridden."""

    def __getattr__(self, method: str) -> Any:
        global catalogue
        catalogue = catalogue_of(code_of(os.environ.get(VARIABLE) or "en", VARIABLE))
        return getattr(catalogue, method)


catalogue: Any = ENGLISH


def follow_the_environment() -> None:
    global catalogue
    catalogue = _FromTheEnvironment()


def current() -> str:
    """The language's code."""
    return code_in(catalogue)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    global catalogue
    before, catalogue = catalogue, catalogue_of(language)
    try:
        yield
    finally:
        catalogue = before


class Text(str):
    """A string that remembers how it was written, so that it can be had in another language."""

    __slots__ = ("write",)
    write: Callable[[NullTranslations], str]

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def __deepcopy__(self, _: object) -> "Text":
        return self


def written(write: Callable[[NullTranslations], str], using: NullTranslations | None = None) -> str:
    text = Text(write(using or catalogue))
    text.write = write
    return text


def rewritten(text: Any, using: NullTranslations | None = None) -> Any:
    """By default in the user's language. What is no `Text` is the same in all."""
    return written(text.write, using) if isinstance(text, Text) else text


def _filled(template: Callable[[NullTranslations], str], fields: Mapping[str, object]) -> str:
    text = Text(template(catalogue).format_map(fields))
    text.write = lambda c: template(c).format_map({n: rewritten(f, c) for n, f in fields.items()})
    return text


def tr(template: str, /, **fields: object) -> str:
    """The sentence in the user's language, with its fields filled in as `str.format` does."""
    return _filled(lambda c: c.gettext(template), fields)


def tr_as(sense: str, word: str) -> str:
    """For a word that has another sense elsewhere."""
    return _filled(lambda c: c.pgettext(sense, word), {})


def plural(one: str, many: str, number: float, /, **fields: object) -> str:
    """As `tr`, for a sentence whose form depends on a number."""
    return _filled(lambda c: c.ngettext(one, many, 1 if number == 1 else 2), fields)


def derived(make: Callable[..., str], *parts: str) -> str:
    """`make(*parts)`, in a way that can be done again in another language."""
    text = Text(make(*parts))
    text.write = lambda c: make(*(rewritten(part, c) for part in parts))
    return text


def refusal(template: str, /, **fields: object) -> ValueError:
    """An error that names the value, the place and the mend."""
    return ValueError(tr(template, **fields))


def N_(template: str) -> str:
    """Marks a constant for translation. It goes through `tr` when it is shown."""
    return template
