"""An optional pretrained sentence encoder, run through onnxruntime."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.errors import ResourceError, require
from kgstore.paths import StrPath

MAX_TOKENS = 256  # the length that sentence encoders are commonly trained on; the rest of a text is not read
_BATCH_TOKENS = 512  # on a CPU, larger batches leave the cache and are no faster
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_REMEDY = f"Give a hub name such as Xenova/all-MiniLM-L6-v2, or a folder with {_TOKENIZER} and {' or '.join(_GRAPHS)}."


def locate(source: StrPath) -> Path:
    """The folder of an encoder. A hub name is downloaded the first time."""
    folder = Path(source).expanduser()
    if not folder.is_dir():
        if not _HUB_NAME.fullmatch(str(source)):
            raise ResourceError(f"The encoder {source} is neither a folder nor a hub name. {_REMEDY}")
        folder = _download(str(source))
    if not (folder / _TOKENIZER).is_file() or not any((folder / name).is_file() for name in _GRAPHS):
        raise ResourceError(f"The encoder {source} has no ONNX model with a tokenizer. {_REMEDY}")
    return folder


def _download(name: str) -> Path:
    hub = require("huggingface_hub", "encoder")
    cached = (hub.try_to_load_from_cache(name, file) for file in _GRAPHS)
    is_there = any(isinstance(path, str) for path in cached)
    try:
        files = [_TOKENIZER, _POOLING, *_GRAPHS]
        return Path(hub.snapshot_download(name, allow_patterns=files, local_files_only=is_there))
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        cause = (str(error).splitlines() or [type(error).__name__])[0]
        raise ResourceError(f"Cannot download the encoder {name}: {cause} {_REMEDY}") from error


class Encoder:
    """Turns texts into unit vectors. Safe to share between threads."""

    def __init__(self, source: StrPath, *, threads: int = 0) -> None:
        """`source` is a hub name or a folder. With `threads=0` it uses all cores."""
        runtime, tokenizers = require("onnxruntime", "encoder"), require("tokenizers", "encoder")
        folder = locate(source)
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        graph = next(folder / name for name in _GRAPHS if (folder / name).is_file())
        try:
            self._session = runtime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
            self._inputs = [item.name for item in self._session.get_inputs()]
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
            self._first_token = bool(pooling.get("pooling_mode_cls_token"))
            self.dimensions: int = self._run(np.array([self._ids("text")])).shape[1]
        except Exception as error:  # neither library has a base class for its errors
            raise ResourceError(f"Cannot run {source} as a sentence encoder: {error} {_REMEDY}") from error

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.encode(errors="replace").decode()).ids)

    def _run(self, ids: NDArray[Any]) -> NDArray[np.float32]:
        ids = ids.astype(np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        if states.ndim == 3:
            states = states[:, 0] if self._first_token else states.mean(axis=1)
        return np.asarray(
            states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-30), np.float32
        )

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text, from its first `MAX_TOKENS` tokens. A text without tokens gets zeros."""
        ids = [self._ids(text) for text in texts]
        sizes = np.array([len(row) for row in ids], np.int64)
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        # Only texts of one length share a batch: nothing is padded, so no text's vector depends on another.
        for size in np.unique(sizes[sizes > 0]):
            rows, step = np.flatnonzero(sizes == size), max(1, _BATCH_TOKENS // size)
            for start in range(0, len(rows), step):
                batch = rows[start : start + step]
                vectors[batch] = self._run(np.array([ids[row] for row in batch]))
        return vectors
