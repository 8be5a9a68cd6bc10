"""Writing a file whole or not at all."""

import os
import shutil
from pathlib import Path

from tagstream.errors import TagstreamError
from tagstream.files.paths import PathLike, reason


def write_atomically(path: PathLike, data: bytes, private: bool = False) -> None:
    """As writing in place would, this follows a link and keeps who may read the file.

    Only its owner may read a `private` one, whoever could before.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".tagstream-{os.urandom(4).hex()}"
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            Path(path).write_bytes(data)
            return
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                if target.exists() and not private:
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TagstreamError(f"Cannot write {path}: {reason(error)}.") from error
