"""Writing a file so that a crash never leaves half of one."""

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# A draft's folder names the machine and the process that is writing it.
_PREFIX = f".fnnfast-{zlib.crc32(os.fsencode(os.uname().nodename)):08x}-"


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same name, and move it to `path` on success.

    A file that is replaced passes on its permissions.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    _remove_abandoned_drafts(target.parent)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f"{_PREFIX}{os.getpid()}-") as own:
        draft = Path(own, Path(path).name)
        yield draft
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{_PREFIX}*-*"):
        try:
            os.kill(int(draft.name.split("-")[2]), 0)  # Signal 0 only asks whether it runs.
        except ProcessLookupError:
            shutil.rmtree(draft, ignore_errors=True)
        except PermissionError, ValueError:
            continue
