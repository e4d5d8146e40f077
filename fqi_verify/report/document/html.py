"""A report as one HTML file, which loads nothing and runs no script."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from fqi_verify.files import printable
from fqi_verify.report.document.blocks import Document, inlines
from fqi_verify.report.document.mathml import mathml
from fqi_verify.report.document.svg import SIGNS, svg

_ASSETS = files(__package__) / "assets"


def html(document: Document) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.globals.update(
        inlines=inlines, mathml=mathml, svg=svg, signs=SIGNS, kind=lambda value: type(value).__name__
    )
    return environment.from_string((_ASSETS / "page.html").read_text("utf-8")).render(
        document=document,
        style=Markup((_ASSETS / "page.css").read_text("utf-8")),
        font=Markup(b64encode((_ASSETS / "math.woff2").read_bytes()).decode()),
    )
