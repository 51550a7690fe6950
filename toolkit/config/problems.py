"""Collect the mistakes in a config, so that one attempt shows them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from toolkit.config.document import Document
from toolkit.errors import InputError, Key

MAX_SHOWN = 20


class Problems:
    """The mistakes found so far, each with its line. `raise_any` reports them in one error."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._messages: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self._messages)

    def add(self, key: Key, message: str) -> None:
        self._messages[f"{self._document.locate(key)}: {message}"] = None

    @contextmanager
    def at(self, *key: str | int) -> Iterator[None]:
        """Record an `InputError` from the block as a mistake in the entry at `key`, and carry on."""
        try:
            yield
        except InputError as error:
            self.add((*key, *error.key), str(error))

    def raise_any(self) -> None:
        if messages := list(self._messages):
            more = [f"... and {len(messages) - MAX_SHOWN} more."] if len(messages) > MAX_SHOWN else []
            raise InputError("\n".join(messages[:MAX_SHOWN] + more)) from None
