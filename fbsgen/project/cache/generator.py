"""The generator that takes from the cache whatever has not changed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from fbsgen.codegen.python.generator import Recipe
from fbsgen.diagnostics import SchemaError
from fbsgen.frontend.loader import Loader
from fbsgen.frontend.provider import FileProvider
from fbsgen.frontend.resolve import Resolver
from fbsgen.project.cache.compiling import CachingLoader, CachingResolver
from fbsgen.project.cache.encoding import Digests, decode_text, encode_text
from fbsgen.project.cache.recording import RecordingProvider
from fbsgen.project.cache.store import Store, user_store
from fbsgen.project.modules import (
    FRESH,
    Contents,
    Generator,
    Request,
    Texts,
    compile_recipes,
)


@contextmanager
def caching_generator() -> Iterator[Generator]:
    """Use the user's cache in the block, and add to it afterwards."""
    store = user_store()
    if store is None:
        yield FRESH
        return
    try:
        yield CachingGenerator(store)
    except SchemaError:
        # The work on the sound files is still of use, once the fault is mended.
        store.save()
        raise
    store.save()


class CachingGenerator:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._digests = Digests()

    def modules(
        self, request: Request, provider: FileProvider
    ) -> tuple[Contents, Texts]:
        key, files = self._store.key("target", request), RecordingProvider(provider)
        if unchanged := self._unchanged_target(key, files):
            return unchanged
        contents, recipes = self._compile(request, files)
        keys = {path: self._key_of(recipe) for path, recipe in recipes.items()}
        texts = {path: self._text(keys[path], recipes[path]) for path in recipes}
        self._store.put_value(key, [files.transcript(), vars(contents), keys])
        return contents, texts

    def borrowed_support(
        self, lender: str, imported_packages: list[str], line_length: int
    ) -> Texts:
        key = self._store.key("support", lender, imported_packages, line_length)
        texts: Texts | None = self._store.get_value(key)
        if texts is None:
            texts = FRESH.borrowed_support(lender, imported_packages, line_length)
            self._store.put_value(key, texts)
        return texts

    def loader(
        self, provider: FileProvider, search_path: tuple[Path, ...], last: list[Path]
    ) -> CachingLoader:
        return CachingLoader(self._store, provider, search_path, last)

    def _unchanged_target(
        self, key: str, files: RecordingProvider
    ) -> tuple[Contents, Texts] | None:
        """Return the last run's result, if no file that it asked about has changed."""
        if not (last_run := self._store.get_value(key)):
            return None
        transcript, contents, keys = last_run
        if not files.answers_as_in(transcript):
            return None
        texts = {}
        for path, text_key in keys.items():
            if (data := self._store.get(text_key)) is None:
                return None
            texts[path] = decode_text(data)
        return Contents(**contents), texts

    def _compile(
        self, request: Request, files: RecordingProvider
    ) -> tuple[Contents, dict[PurePosixPath, Recipe]]:
        folders = request.search_path, request.last_dirs
        loader = self.loader(files, *folders)
        resolver = CachingResolver(self._store, loader, self._digests)
        with suppress(SchemaError):
            return compile_recipes(request, loader, resolver)
        # What comes from the cache has no positions, and a message may point anywhere.
        # So a fault is found again in the usual way, with what has been parsed by now.
        plain = Loader(files, *folders, earlier=loader.fully_parsed)
        return compile_recipes(request, plain, Resolver())

    def _key_of(self, recipe: Recipe) -> str:
        # The IR is slow to encode, so its digest, which is known by now, stands for it.
        parts = vars(recipe) | {"file": self._digests.of(recipe.file)}
        return self._store.key("module", parts)

    def _text(self, key: str, recipe: Recipe) -> str:
        if (data := self._store.get(key)) is not None:
            return decode_text(data)
        text = recipe.text()
        self._store.put(key, encode_text(text))
        return text
