"""What the schemas of all saved files share.

A format's schema module has `VERSIONS`: one class per version, oldest first. A released class never changes. Each
later one has a classmethod `migrated`, which makes it from the one before and reads nothing else.
"""

from typing import Literal

from msgspec import Struct


class Schema(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class NoteV1(Schema):
    level: Literal["note", "warning"]
    text: str
