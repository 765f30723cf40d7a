"""Self-contained HTML pages, rendered from the Jinja2 templates in templates/. Every value is escaped."""

import base64
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import jinja2

from .tables import DISPLAY_DIGITS, format_cells

TEMPLATE_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATE_ENVIRONMENT.filters["format_cells"] = partial(format_cells, digits=DISPLAY_DIGITS)


@dataclass(frozen=True)
class EmbeddedImage:
    content: bytes
    file_format: Literal["png", "gif"]
    caption: str

    @property
    def data_url(self) -> str:
        return f"data:image/{self.file_format};base64,{base64.b64encode(self.content).decode()}"


def render_page(template_name: str, title: str, **context: Any) -> str:
    """Render a template that extends base.html.jinja, with the variables in `context`."""
    return TEMPLATE_ENVIRONMENT.get_template(template_name).render(title=title, **context)
