from importlib.resources import files

AXE = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")


def violations(page, selector):
    """The serious and critical findings of axe-core inside these elements."""
    page.evaluate(AXE)
    found = page.evaluate("selector => axe.run(selector)", selector)["violations"]
    grave = (finding for finding in found if finding["impact"] in ("serious", "critical"))
    return [(finding["id"], node["html"][:120]) for finding in grave for node in finding["nodes"]]
