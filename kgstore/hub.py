"""Files of models on the Hugging Face hub: from its cache if they are there, and with every wait bounded."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from kgstore import progress
from kgstore.errors import ResourceError
from kgstore.paths import switched_on

T = TypeVar("T")

_BUSY = (408, 429, 500, 502, 503, 504)
_LONGEST_PAUSE = 60  # seconds; if the hub asks for more, the user decides


@dataclass(frozen=True)
class Patience:
    attempts: int = 3
    timeout: float = 10.0  # seconds without an answer
    pause: float = 1.0  # before the second attempt; it then doubles


PATIENT, BRIEF = Patience(), Patience(attempts=1, timeout=3.0)


class HubError(ResourceError):
    """The hub cannot be reached or is busy, which may pass."""


def _answer(name: str, request: Callable[[], T], patience: Patience) -> T:
    if switched_on("KGSTORE_OFFLINE"):
        raise ResourceError(f"Cannot download {name}: KGSTORE_OFFLINE is set.")
    attempt = 0
    while True:
        try:
            return request()
        except Exception as error:  # the hub client lets its HTTP library's own errors through
            attempt += 1
            response = getattr(error, "response", getattr(error.__cause__, "response", None))
            status = getattr(response, "status_code", None)
            if status and status not in _BUSY:
                raise ResourceError(
                    f"Cannot download {name}: the hub answered HTTP {status}. "
                    "Check the name, and for a private model set HF_TOKEN."
                ) from error
            asked = getattr(response, "headers", {}).get("Retry-After", "")
            pause = int(asked) if asked.isdecimal() else patience.pause * 2 ** (attempt - 1)
            if attempt >= patience.attempts or pause > _LONGEST_PAUSE:
                said = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
                cause = f"is busy (HTTP {status})" if status else f"cannot be reached ({said})"
                when = f"in {asked} seconds" if asked.isdecimal() else "later"
                raise HubError(
                    f"Cannot download {name}: the Hugging Face hub {cause}. "
                    f"Try again {when}, or set HF_ENDPOINT to a mirror."
                ) from error
            time.sleep(pause)


def cached(name: str, file: str) -> Path | None:
    """The cache's folder for `owner/model` or `owner/model@revision`, if it has that file. Its name is the commit."""
    from huggingface_hub import try_to_load_from_cache

    model, _, revision = name.partition("@")
    with suppress(ValueError):  # a name that no model can have
        if isinstance(found := try_to_load_from_cache(model, file, revision=revision or None), str):
            return Path(found).parents[file.count("/")]
    return None


def listing(name: str, patience: Patience) -> list[str]:
    from huggingface_hub import HfApi

    model, _, revision = name.partition("@")
    info = _answer(
        name, lambda: HfApi().model_info(model, revision=revision or None, timeout=patience.timeout), patience
    )
    return [file.rfilename for file in info.siblings or ()]


def download(name: str, files: Iterable[str], patience: Patience) -> Path:
    """Fetch the files in order, all of one commit, and give their folder."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

    model, _, revision = name.partition("@")
    folders: list[Path] = []

    def fetch(file: str) -> None:
        # The first file goes by the revision's name, so that the cache learns which commit that is.
        at = folders[0].name if folders else revision or None
        # By itself, the download would try a silent hub for minutes.
        get_hf_file_metadata(hf_hub_url(model, file, revision=at), timeout=patience.timeout)
        folders.append(Path(hf_hub_download(model, file, revision=at)).parents[file.count("/")])

    with ExitStack() as stack, progress.bar(f"download {name}"):
        if not are_progress_bars_disabled():  # the hub would draw one of its own for each file
            disable_progress_bars()
            stack.callback(enable_progress_bars)
        for file in files:
            _answer(name, partial(fetch, file), patience)
    return folders[0]
