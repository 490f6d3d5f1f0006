"""A page of tables and sentences, which the terminal, Markdown and HTML each draw in their own way."""

from dataclasses import dataclass, field, replace


@dataclass
class Section:
    title: str
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """Sentences under the table."""
    of_metrics: bool = False
    """Whether each row begins with a metric's name."""
    prose: bool = False
    """Whether the cells are text, which may break anywhere."""

    def without_empty_columns(self) -> "Section":
        kept = [i for i in range(len(self.header)) if any(row[i] for row in self.rows)]
        return replace(self, header=[self.header[i] for i in kept], rows=[[row[i] for i in kept] for row in self.rows])

    def text_columns(self) -> set[int]:
        """The columns that read best flush left: the names, and any that hold more than a bare number."""
        return {0, *(i for row in self.rows for i, cell in enumerate(row) if " " in cell.strip() or self.prose)}
