"""Talks to `rules export --on-request`, which does all the reading of files."""

import json
import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from typing import IO, Any, TypeAlias, cast

import numpy as np

from trainrules.program import ProgramError, find_program
from trainrules.smdebug.exceptions import IndexReaderException
from trainrules.values import Array

Line: TypeAlias = dict[str, Any]

_VERSION = 1


def _stop(process: "subprocess.Popen[bytes]", errors: IO[bytes], parent: int) -> None:
    if os.getpid() == parent:
        process.kill()
        process.communicate()
        errors.close()


class Exporter:
    """One thread uses it at a time."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        # In a session of its own, so that interrupting a notebook's cell leaves it running.
        self._process = subprocess.Popen(
            [find_program(), "export", "--on-request", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._parent = os.getpid()
        self._is_answering = False
        self._finalizer = weakref.finalize(self, _stop, self._process, self._errors, self._parent)
        if (version := self._read_line().get("export")) != _VERSION:
            raise ProgramError(f"`rules` exports version {version}: upgrade the Python package")

    @property
    def is_usable(self) -> bool:
        """Not after a fork, nor with half an answer left unread."""
        is_own = self._finalizer.alive and os.getpid() == self._parent
        return is_own and not self._is_answering and self._process.poll() is None

    def close(self) -> None:
        self._finalizer()

    def news(self) -> list[Line]:
        """What has been saved since the last call. The last line tells the state of the job."""
        self._ask("list")
        lines = [self._read_line()]
        while "run" not in lines[-1]:
            lines.append(self._read_line())
        self._is_answering = False
        return lines

    def elements(self, sample: Line) -> Array | None:
        self._ask("elements {sample} {in} {part} {nth}".format_map(sample))
        answer = self._read_line()
        content = bytearray(answer.get("bytes", 0))
        if content and cast(Any, self._answers).readinto(content) < len(content):
            raise self._failure()
        self._is_answering = False
        if answer["error"]:
            raise IndexReaderException(answer["error"])
        if "bytes" not in answer:
            return None
        if "lengths" not in answer:
            return np.frombuffer(content, answer["encoding"]).reshape(sample["shape"])
        ends = np.cumsum(answer["lengths"], dtype=int)
        texts = [
            content[end - length : end].decode(errors="surrogateescape")
            for end, length in zip(ends, answer["lengths"], strict=True)
        ]
        return np.resize(np.array(texts, dtype=str), sample["shape"])

    def _ask(self, request: str) -> None:
        self._is_answering = True
        try:
            os.write(self._requests.fileno(), f"{request}\n".encode())
        except BrokenPipeError:
            raise self._failure() from None

    def _read_line(self) -> Line:
        text = self._answers.readline()
        if not text.endswith(b"\n"):
            raise self._failure()
        return cast(Line, json.loads(text))

    def _failure(self) -> ProgramError:
        status = self._process.wait()
        self._errors.seek(0)
        message = self._errors.read().decode(errors="replace").strip()
        return ProgramError(message or f"`rules export` ended with status {status}")
