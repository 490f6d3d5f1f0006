"""Annotations that tell the loader of fitted files how to check a field."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from fairctl.arrays import Floats


class _ListOfFloats:
    # pydantic looks for this hook only while a file is loaded, so fitting never pays for importing it.
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        numbers = core_schema.list_schema(core_schema.float_schema(allow_inf_nan=False, strict=True))
        return core_schema.no_info_after_validator_function(lambda values: np.array(values, float), numbers)


Vector: TypeAlias = Annotated[Floats, _ListOfFloats()]
