"""Opens the reader that the settings name."""

from functools import cache
from pathlib import Path

from reflex_factory.models.cache import ReplyStore
from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Reading
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.hashing import digest
from reflex_factory.verdicts.encoder import BASE, EncoderReader
from reflex_factory.verdicts.judge import JudgeReader
from reflex_factory.verdicts.ngrams import NgramReader
from reflex_factory.verdicts.reading import Reader, Statement


class Remembering:
    """Reads each distinct text once."""

    def __init__(self, reader: Reader, store: ReplyStore) -> None:
        self.name = reader.name
        self._reader, self._store = reader, store

    async def read(self, statement: Statement) -> Reading:
        key = digest("reading", self.name, statement)
        if stored := await self._store.find(key):
            return Reading.model_validate_json(stored)
        reading = await self._reader.read(statement)
        await self._store.keep(key, reading.model_dump_json(exclude_defaults=True))
        return reading


@cache
def _encoder() -> EncoderReader | FactoryError:
    try:
        return EncoderReader()
    except FactoryError as error:
        return error


def _chosen(settings: Settings, models: ModelHub | None) -> Reader:
    choice, judge = settings.verifier.reader, settings.models.judge
    if choice == "judge":
        if judge is None:
            raise FactoryError("The reader is the judge, and there is none. Set models.judge.")
        return JudgeReader(judge, models)
    if choice != "ngrams" and isinstance(encoder := _encoder(), EncoderReader):
        return encoder
    if choice == "encoder":
        raise FactoryError(f"verifier.reader: {_encoder()} Or set it to ngrams or judge.")
    return NgramReader()


def reader_name(settings: Settings) -> str:
    return _chosen(settings, None).name


def reader_warnings(settings: Settings) -> list[str]:
    fell_back = settings.verifier.reader == "auto" and isinstance(_encoder(), FactoryError)
    return [
        f"{BASE} cannot be downloaded, so last messages are read by the n-gram reader, which errs "
        "more often. Set verifier.reader to judge, or to ngrams to accept that."
    ] * fell_back


def open_reader(
    settings: Settings, models: ModelHub | None = None, store: ReplyStore | None = None
) -> Reader:
    """With no store, readings are remembered for as long as the reader lives."""
    reader = _chosen(settings, models)
    if isinstance(reader, NgramReader):
        return reader
    return Remembering(reader, store or ReplyStore(Path(":memory:")))
