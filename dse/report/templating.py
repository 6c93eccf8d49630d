"""The pages' templates. Everything put into them is escaped."""

import base64
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from dse.report.layout import arranged, panel_spans

_TEMPLATES = Environment(
    loader=PackageLoader("dse.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def data_uri(content: bytes | str, media_type: str) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(raw).decode()}"


def prose(text: str) -> Markup:
    """Escaped, with what stands between backquotes set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_TEMPLATES.filters |= {
    "arranged": arranged,
    "panel_spans": panel_spans,
    "data_uri": data_uri,
    "kind": lambda block: type(block).__name__,
    "prose": prose,
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
