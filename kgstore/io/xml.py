"""XML as a stream of elements. Entities that a file declares are never expanded."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from kgstore.errors import InputError
from kgstore.io import limits
from kgstore.io.streams import Source

_ROOT = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+<([A-Za-z_][\w:.-]*+)[\s>/]",
    re.DOTALL | re.IGNORECASE,
)


def root_name(head: str) -> str | None:
    """The first tag after any declarations and comments, if the text starts with markup."""
    found = _ROOT.match(head)
    return found[1] if found and "://" not in head[found.start(1) : found.end() + 1] else None


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def elements(source: Source) -> Iterator[tuple[list[Element], Element]]:
    """Each element when it is whole, with its ancestors. Clear its parent to keep the memory small."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    ancestors: list[Element] = []
    try:
        with source.open_text() as stream:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    ancestors.append(element)
                    limits.check_nesting(len(ancestors), source.name)
                else:
                    ancestors.pop()
                    yield ancestors, element
    except ParseError as error:
        raise InputError(f"{source.name} is not well-formed XML ({error}). Mend the file there.") from error
    except DefusedXmlException as error:
        raise InputError(
            f"{source.name} declares XML entities, which are not read. Write them out."
        ) from error
