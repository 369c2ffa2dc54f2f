"""The sentence encoder that a store holds, as the folder that onnxruntime needs."""

from collections.abc import Iterable
from pathlib import Path

from kgstore.errors import DamagedStoreError


def unpack_encoder(files: Iterable[tuple[str, bytes]], folder: Path) -> None:
    """Write the rows of `kg_encoder_file`. The store may be someone else's, so no name may lead out of the folder."""
    for name, content in files:
        path = (folder / name).resolve()
        if folder.resolve() not in path.parents:
            raise DamagedStoreError(f"The store's encoder has a file named {name!r}. Build the store again.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
