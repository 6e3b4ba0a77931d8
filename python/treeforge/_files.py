"""Where an export's sample goes, so that it never replaces a file that is someone else's."""

import errno
import hashlib
import os
import re
from pathlib import Path

#: The field, near the start of an export, that identifies the table written beside it.
DIGEST = "sample_sha256"


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or a descriptor, which has no last export and no neighbours."""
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
