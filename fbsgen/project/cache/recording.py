"""Notes all that is asked about files, so that a later run can ask the same again."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fbsgen.frontend.provider import FileProvider
from fbsgen.project.cache.encoding import digest

# The name of a provider's method, and its arguments.
Question = tuple[Any, ...]


class RecordingProvider:
    """Passes each question on only once, so a file cannot seem to change in a run."""

    def __init__(self, provider: FileProvider) -> None:
        self._provider = provider
        self._answers: dict[Question, Any] = {}

    def transcript(self) -> list[tuple[Question, object]]:
        """Return the questions so far, in their order, each with its answer in short."""
        return [(asked, _in_short(answer)) for asked, answer in self._answers.items()]

    def answers_as_in(self, transcript: Iterable[tuple[Question, object]]) -> bool:
        """Whether each question gets its old answer.

        This stops at the first difference, so it asks only what a real run would.
        """
        return all(_in_short(self._answer(asked)) == old for asked, old in transcript)

    def read(self, path: Path, limit: int) -> bytes:
        answer: bytes | Exception = self._answer(("read", path, limit))
        if isinstance(answer, Exception):
            raise answer
        return answer

    def is_file(self, path: Path) -> bool:
        return bool(self._answer(("is_file", path)))

    def is_folder(self, path: Path) -> bool:
        return bool(self._answer(("is_folder", path)))

    def real_path(self, path: Path) -> Path:
        answer: Path = self._answer(("real_path", path))
        return answer

    def names_in(self, folder: Path) -> list[str]:
        return list(self._answer(("names_in", folder)))

    def name_of(self, path: Path) -> str:
        return str(self._answer(("name_of", path)))

    def walk(self, folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
        raise NotImplementedError("folders are searched before the cache is asked")

    def _answer(self, question: Question) -> Any:
        if question not in self._answers:
            method, *arguments = question
            try:
                self._answers[question] = getattr(self._provider, method)(*arguments)
            except (OSError, ValueError) as error:
                if method != "read":
                    raise
                self._answers[question] = error
        return self._answers[question]


def _in_short(answer: object) -> object:
    if isinstance(answer, bytes):
        return digest(answer)
    return None if isinstance(answer, Exception) else answer
