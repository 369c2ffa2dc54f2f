"""The file of a saved classifier: a NumPy archive with a JSON header. Nothing in it is pickled."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kgstore.errors import InputError
from kgstore.query.classify.options import Options
from kgstore.query.classify.scorer import Learned
from kgstore.query.labels import Label

FORMAT = 1
_HEADER = "kgstore_classifier"


class Model(NamedTuple):
    labels: list[Label]
    options: Options
    learned: Learned
    build_id: str  # of the store that it was made with


def dumps(model: Model) -> bytes:
    header = {
        "format": FORMAT,
        "build_id": model.build_id,
        "labels": [asdict(label) for label in model.labels],
        "options": asdict(model.options),
    }
    text = json.dumps(header, default=lambda number: number.item())
    file = io.BytesIO()
    np.savez_compressed(
        file, allow_pickle=False, **{_HEADER: np.frombuffer(text.encode(), np.uint8)}, **model.learned
    )
    return file.getvalue()


def loads(data: bytes, name: str) -> Model:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            header = json.loads(archive[_HEADER].tobytes())
            if header["format"] > FORMAT:
                raise InputError(f"{name} was saved by a newer kgstore. Upgrade kgstore.")
            labels = [Label(**label) for label in header["labels"]]
            learned = {key: archive[key] for key in archive.files if key != _HEADER}
            return Model(labels, Options(**header["options"]), learned, header["build_id"])
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        TypeError,
        ValueError,
        EOFError,
        NotImplementedError,
    ) as error:
        raise InputError(
            f"{name} is not a saved classifier, or is damaged. Make one with --save-model."
        ) from error


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the classifier {path}: {error.strerror}.") from error
