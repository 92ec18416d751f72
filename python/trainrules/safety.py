"""Keeps a hook's faults away from the training job."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

# Not the warnings module, which a job may have set to raise.
logger = logging.getLogger("trainrules")


class Guard:
    """A context manager that swallows errors and warns of the first.

    `failed` lets its owner give up the part that broke, and keep the others.
    """

    def __init__(self, consequence: str) -> None:
        self._consequence = consequence
        self.failed = False

    def warn(self, cause: object) -> None:
        if not self.failed:
            logger.warning("trainrules: %s, and training goes on: %s", self._consequence, cause)
        self.failed = True

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        if not isinstance(error, Exception):
            return False
        logger.debug("trainrules: where it failed", exc_info=error)
        self.warn(f"{type(error).__name__}: {error}")
        return True


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Lets `write` fill the file in a hidden folder, so that no reader sees a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        write(Path(folder, path.name))
        Path(folder, path.name).replace(path)
