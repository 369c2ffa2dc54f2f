"""The store and classifiers that are being served, and putting new ones in their place between two requests."""

import asyncio
import logging
import math
import time
from collections import OrderedDict, deque
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from kgstore.api.store import Store
from kgstore.api.warming import load_parts
from kgstore.errors import DamagedStoreError, UsageError
from kgstore.query.classify.classifier import Classifier
from kgstore.store.cache import Stamp
from kgstore.store.database import Database

LOG = logging.getLogger("kgstore.server")
_POLL_SECONDS = 0.5
_RETRY_SECONDS = 10
_TRIAL = "A red apple from New York, for $5"


class Reply(NamedTuple):
    body: bytes
    headers: Mapping[str, str] | None


class Edition:
    """One state of the store's file and of the classifiers' files: open, warm, and seen to answer."""

    def __init__(self, path: Path, classifiers: Mapping[str, Path]) -> None:
        self.store = Store(Database(path))
        self.users = 0  # the requests that it is answering
        self.replies: OrderedDict[object, Reply] = OrderedDict()  # by request, the latest last
        try:
            deque(load_parts(self.store.db), maxlen=0)
            self.classifiers = {name: self.store.load_classifier(file) for name, file in classifiers.items()}
            # These load the code, word lists and encoder that are otherwise left until the first question.
            self.store.understand(_TRIAL, mend=True)
            self.store.mentions(_TRIAL)
            for classifier in self.classifiers.values():
                classifier.predict([_TRIAL])
        except BaseException:
            self.store.close()
            raise

    def classifier(self, name: str) -> Classifier:
        if name not in self.classifiers:
            known = ", ".join(map(repr, self.classifiers)) or "none"
            raise UsageError(f"There is no classifier {name!r}. The server has: {known}.")
        return self.classifiers[name]


class Editions:
    """Holds the current edition. Only the event loop's thread touches it, so it needs no lock."""

    def __init__(self, path: Path, classifiers: Mapping[str, Path]) -> None:
        self.path, self._classifiers = path.absolute(), classifiers
        self._tried = self._stamps()
        self.current = Edition(self.path, classifiers)
        self.problem: str | None = None  # why the files cannot be served as they now are
        self._retry_at = math.inf

    def _stamps(self) -> list[Stamp]:
        return [Stamp.of(file) for file in (self.path, *self._classifiers.values())]

    async def _replace(self) -> None:
        try:
            new = await asyncio.to_thread(Edition, self.path, self._classifiers)
        except Exception as error:  # whatever is wrong with the new files, the old ones still answer
            if str(error) != self.problem:
                LOG.warning("Still serving the earlier store. %s", error)
            self.problem = str(error)
            if not isinstance(error, DamagedStoreError):  # a lock or a full disk may pass
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            return
        old, self.current, self.problem = self.current, new, None
        LOG.info("Now serving the new %s.", self.path)
        while old.users:
            await asyncio.sleep(_POLL_SECONDS / 10)
        old.store.close()

    async def follow(self) -> None:
        """Runs until it is cancelled. Files are tried once they have stopped changing."""
        before = self._tried
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            now = self._stamps()
            if now == before and (now != self._tried or time.monotonic() > self._retry_at):
                self._tried, self._retry_at = now, math.inf
                await self._replace()
            before = now
