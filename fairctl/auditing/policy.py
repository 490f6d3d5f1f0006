"""The policy file: an audit's options, kept as TOML."""

import os
from typing import Any, TypeVar

from fairctl.auditing.settings import AuditSettings
from fairctl.base.errors import InputError, quoted, require, suggestion
from fairctl.base.files import PathLike, read_whole

AnyAuditSettings = TypeVar("AnyAuditSettings", bound=AuditSettings)

KEYS = {
    name: declared
    for name, declared in AuditSettings.options().items()
    if name not in ("policy", "threads") and declared.option.path != "output" and not declared.option.python_only
}
_CUT_OFFS = {"threshold", "approve"}


def with_policy(settings: AnyAuditSettings) -> AnyAuditSettings:
    """The policy's options, overridden by those given directly. Limits from both apply."""
    assert settings.policy is not None
    policy, given = _read_policy(settings.policy), settings.given
    if given.keys() & _CUT_OFFS:
        policy = {key: value for key, value in policy.items() if key not in _CUT_OFFS}
    limits = {}
    for bound, stricter in (("min", max), ("max", min)):
        written, typed = policy.get(bound, {}), given.get(bound, {})
        limits[bound] = written | typed | {key: stricter(written[key], typed[key]) for key in written.keys() & typed}
    return settings.of({**policy, **given, **limits})


def _read_policy(path: PathLike) -> dict[str, Any]:
    import tomllib

    name = os.fspath(path)
    try:
        written = tomllib.loads(read_whole(path, 2**20).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{name} is not valid TOML in UTF-8: {error}.") from error
    require(written, f"{name} is empty, so it would check nothing.")
    values = {key.replace("-", "_"): value for key, value in written.items()}
    require(len(values) == len(written), f"{name} sets a key twice, with - and with _.")
    return {key: _checked(name, key, value) for key, value in values.items()}


def _checked(file: str, key: str, value: Any) -> Any:
    require(key in KEYS, f"{file} has an unknown key {quoted(key)}. {suggestion(key, list(KEYS))}")
    require(value != {}, f"{file}: [{key}] is empty, so it would check nothing. Fill it in, or remove it.")
    declared = KEYS[key]
    if declared.option.path:
        require(isinstance(value, str), f"{file}: {key} must be a path in quotes.")
        return os.path.join(os.path.dirname(file), value)
    try:
        return declared.checked(value)
    except InputError as error:
        problem = error.message.removeprefix(declared.flag)
        place = f"{key}.{problem.lstrip()}" if not problem.startswith(" must") else key + problem
        raise InputError(f"{file}: {place}") from error
