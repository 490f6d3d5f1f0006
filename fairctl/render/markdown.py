"""Sections as Markdown."""

from collections.abc import Sequence

from fairctl.render.layout import Section
from fairctl.render.text import markdown_safe


def markdown(sections: Sequence[Section]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(markdown_safe(cell.strip()) for cell in cells) + " |"

    blocks = []
    for position, section in enumerate(sections):
        if section.title:
            blocks.append(f"{'###' if position else '##'} {markdown_safe(section.title)}")
        if section.rows:
            left = section.text_columns()
            rule = "|" + "|".join("---" if i in left else "--:" for i in range(len(section.header))) + "|"
            blocks.append("\n".join([line(section.header), rule, *map(line, section.rows)]))
        if not section.title and not section.rows:
            blocks += map(markdown_safe, section.lines)
        elif section.lines:
            blocks.append("\n".join(f"- {markdown_safe(sentence)}" for sentence in section.lines))
    return "\n\n".join(blocks) + "\n"
