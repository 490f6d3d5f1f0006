"""Sections as HTML for a notebook, which brings its own style."""

from collections.abc import Sequence
from html import escape

from fairctl.render.layout import Section
from fairctl.render.text import printable


def notebook(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        blocks += [f"<h4>{_text(section.title)}</h4>"] if section.title else []
        if section.rows:
            left = section.text_columns()
            body = "".join(_row("td", cells, left) for cells in section.rows)
            blocks.append(f"<table><thead>{_row('th', section.header, left)}</thead><tbody>{body}</tbody></table>")
        blocks += [f"<p>{_text(line)}</p>" for line in section.lines]
    # Without these classes, a notebook reads what stands between two dollar amounts as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _row(tag: str, cells: Sequence[str], left: set[int]) -> str:
    sides = ("left" if position in left else "right" for position in range(len(cells)))
    drawn = (f'<{tag} style="text-align:{side}">{_text(cell)}</{tag}>' for side, cell in zip(sides, cells, strict=True))
    return f"<tr>{''.join(drawn)}</tr>"


def _text(text: str) -> str:
    return escape(printable(text))
