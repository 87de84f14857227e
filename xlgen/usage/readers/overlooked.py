"""Counts in a JSON object that stand near those that were read, and would leave the cost wrong."""

import re
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from xlgen.inputs.tables import heading_key
from xlgen.usage.readers import naming, own
from xlgen.usage.readers.fields import FIELDS, BadRecord, Fields, Json, opens_with, unquoted
from xlgen.usage.readers.paths import follow
from xlgen.usage.record import Record

_CACHE_COUNT = re.compile(r"cache.*tokens?(count)?$|cache(reads?|writes?|creation)$")
_IS_COUNTED = re.compile(rb'"?[1-9]')


def cache_counts(
    names: Sequence[str], mapped: Mapping[str, str], mapping: Mapping[str, str]
) -> list[str]:
    """The names that seem to count cached tokens, and that --map says nothing of."""
    return [n for n in naming.unread(names, mapped, mapping) if _CACHE_COUNT.search(heading_key(n))]


def refuse_beside_usage(names: Sequence[str], fields: Fields, found: list[Record]) -> None:
    """Beside a usage object that shows no caching, such a count cannot be a copy of its own."""
    if any(r.read_tokens or r.short_write_tokens or r.long_write_tokens for r in found):
        return
    for name in names:
        if _IS_COUNTED.match(fields[name]):
            cause = f"{name[:60]} counts cached tokens, and the usage beside it shows none"
            cure = "Name each count, as in --map input_tokens=usage.input_tokens"
            raise BadRecord(cause, f"{cure}, or add --map ignore={name[:60]}")


class MappedHolders:
    """The objects from which --map takes counts. No other count in them may go unread."""

    def __init__(
        self, found: Mapping[str, str], mapped: Mapping[str, str], mapping: Mapping[str, str]
    ) -> None:
        counts = (path for field, path in mapped.items() if field in own.TOKEN_FIELDS)
        self.paths = {path.rpartition(".")[0] for path in counts} - {""}
        self._read = {**found, **{f: path.rpartition(".")[2] for f, path in mapped.items()}}
        self._mapping = mapping
        self._sound: set[tuple[str, ...]] = set()

    def check(self, text: Json, fields: Fields) -> None:
        for path in self.paths:
            names = tuple(_counted(follow(path, text, fields)[0], 2))
            if names not in self._sound:
                if name := naming.unread_count(names, self._read, self._mapping):
                    cure = f"Say which it is with --map FIELD={path}.{name}"
                    cause = f"{path} has a count that is not read, {name}"
                    raise BadRecord(cause, f"{cure}, or add --map ignore={name}")
                self._sound.add(names)


def _counted(value: msgspec.Raw, depth: int) -> Iterator[str]:
    """The names in an object, and in those within it, whose values are numbers above 0."""
    text = unquoted(value)
    for name, inner in FIELDS.decode(text).items() if opens_with(text, b"{") else ():
        if _IS_COUNTED.match(inner):
            yield name
        elif depth > 1:
            yield from _counted(inner, depth - 1)
