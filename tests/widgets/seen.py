import html
import re

import ipywidgets


def text_of(markup):
    markup = re.sub(r"<style>.*?</style>", "", markup, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def words(widget):
    """All the text that a learner would see in a widget now."""
    if widget.layout.display == "none":
        return ""
    if isinstance(widget, ipywidgets.HTML):
        return text_of(widget.value)
    if hasattr(widget, "showing"):
        return text_of(widget.showing[1].frame(widget.position).html)
    return " ".join(filter(None, map(words, getattr(widget, "children", ()))))
