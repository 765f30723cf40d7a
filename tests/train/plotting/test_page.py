"""The HTML templates escape every user-defined text."""

from mincog.train.analysis.tables import create_table
from mincog.train.plotting.page import EmbeddedImage
from mincog.train.plotting.report import AgentSection, StudySection, format_name_value_table, render_report

MARKUP = '"><script>'
ESCAPED_MARKUP = "&#34;&gt;&lt;script&gt;"


def test_report_escapes_headings_captions_cells_and_sentences():
    table = create_table({MARKUP: [MARKUP]})
    image = EmbeddedImage(b"", "png", MARKUP)
    study = StudySection(table, [image], [table], [MARKUP], MARKUP)
    agent = AgentSection(MARKUP, image, [table], {MARKUP: [image]}, [MARKUP], table)
    page = render_report(MARKUP, study, agent)
    assert "<script>" not in page
    for tag in ("title", "h1", "h2", "p", "th", "td", "figcaption"):
        assert f"<{tag}>{ESCAPED_MARKUP}</{tag}>" in page
    assert f'alt="{ESCAPED_MARKUP}"' in page


def test_name_value_table_omits_empty_values_and_keeps_integers():
    values = {"large_seed": 2**60 + 1, "step_size": 0.5, "init": None, "env_args": {}, "changes": []}
    table = format_name_value_table("setting", values)
    assert table.to_dict("list") == {"setting": ["large seed", "step size"], "value": [2**60 + 1, 0.5]}
