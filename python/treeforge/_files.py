"""Write files so that nothing is lost: not on a failure, and not a file that is someone else's."""

import errno
import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

#: The field, near the start of an export, that identifies the table written beside it.
DIGEST = "sample_sha256"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    if _is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    path = path.resolve()
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))
    draft = path.with_name(f".treeforge-{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe or a device cannot be replaced, and the file behind a descriptor must not be."""
    is_descriptor = re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+", str(path))
    return bool(is_descriptor) or (path.exists() and not path.is_file())


def recorded_digest(model: Path) -> str | None:
    """The digest of the table that the last export to `model` wrote."""
    if _is_stream(model) or not os.access(model, os.R_OK):
        return None
    with model.open("rb") as file:
        found = re.search(f'"{DIGEST}":"(\\w+)"', file.read(256).decode("latin-1"))
    return found[1] if found else None


def sample_path(model: Path, contents: bytes) -> Path:
    """Where the table goes. A file there must be the last export's table, unchanged, or this."""
    if _is_stream(model):
        raise ValueError(f"sample needs a model file to stand beside, but {model} is not one")
    path = model.with_suffix(".sample.csv")
    if os.path.lexists(path):
        old = path.read_bytes() if path.is_file() else b""
        if old != contents and hashlib.sha256(old).hexdigest() != recorded_digest(model):
            cause = f"the last export to {model.name} did not write this; move or remove it"
            raise FileExistsError(errno.EEXIST, cause, str(path))
    return path
