"""The files that make a metric module's folder a Space. `python -m cfdata.cards.metric` writes them anew."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from cfdata.scoring.install import NAMES, module_class, module_path
from cfdata.scoring.modules import CITATION


def space_files(name: str) -> dict[str, str]:
    """The card, page and requirements of one module, from the descriptions in its script."""
    templates = Environment(
        loader=PackageLoader("cfdata.cards", "."),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )
    templates.filters["prose"] = lambda text: Markup(re.sub(r"`(.*?)`", r"<code>\1</code>", escape(text)))
    metric = module_class(name)
    values = {"name": name, "metric": metric, "summary": metric.description.splitlines()[0], "citation": CITATION}
    return {
        "README.md": templates.get_template("metric.md.jinja").render(values),
        "index.html": templates.get_template("metric.html.jinja").render(values),
        "requirements.txt": "# And cfdata, from its source: pip install path/to/cfdata\nevaluate>=0.4.6,<0.5\n",
    }


if __name__ == "__main__":
    for module in NAMES:
        for file, content in space_files(module).items():
            (module_path(module) / file).write_text(content, encoding="utf-8")
