"""A stand-in language, which puts every sentence in brackets."""

import re
from gettext import NullTranslations


class Bracketed(NullTranslations):
    def gettext(self, message):
        return f"⟦{message}⟧"

    def pgettext(self, sense, word):
        return self.gettext(word)

    def ngettext(self, one, many, n):
        return self.gettext(one if n == 1 else many)


def untranslated(text):
    """The words that stand outside every bracket."""
    while (less := re.sub(r"⟦[^⟦⟧]*⟧", " ", text)) != text:
        text = less
    return re.findall(r"[A-Za-z]{2,}", text)
