"""How every result shows itself: as text at a prompt, as tables in a notebook, and as a frame."""

from typing import TYPE_CHECKING

from fairctl.render.layout import Section

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


class Displayed:
    def sections(self) -> list[Section]:
        raise NotImplementedError

    def table(self) -> "pl.DataFrame":
        raise NotImplementedError

    def to_pandas(self) -> "pd.DataFrame":
        """`table()`, as a pandas frame."""
        return self.table().to_pandas()

    def __repr__(self) -> str:
        from fairctl.render.terminal import terminal

        return terminal(self.sections())

    def _repr_html_(self) -> str:
        from fairctl.render.notebook import notebook

        return notebook(self.sections())
