"""A Unicode file reads alike however it was saved, and any other is refused with the cure."""

import gzip
import json

import pytest

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.dotenv_keys import load_keys
from reflex_factory.store.entries import read_entries
from reflex_factory.store.text import read_text
from reflex_factory.store.user_files import read_yaml

CURE = "not UTF-8. Save the file as UTF-8"
RECORDS = [{"name": "Zoë", "city": "Malmö"}, {"name": "René", "city": "Köln"}]
DATA_FILES = {
    "people.jsonl": "".join(json.dumps(record, ensure_ascii=False) + "\r\n" for record in RECORDS),
    "people.json": json.dumps(RECORDS, ensure_ascii=False, indent=1),
    "people.csv": "name,city\r\nZoë,Malmö\r\nRené,Köln\r\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", DATA_FILES)
def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, name, encoding):
    text = DATA_FILES[name]
    (path := tmp_path / name).write_bytes(text.encode(encoding))
    (zipped := tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode(encoding)))
    assert read_text(path) == text.replace("\r\n", "\n")
    for file in (path, zipped):
        assert [entry.value for entry in read_entries(file, with_csv=True)] == RECORDS


def test_logs_that_were_joined_lose_no_record(tmp_path):
    (path := tmp_path / "all.jsonl").write_bytes(DATA_FILES["people.jsonl"].encode("utf-8-sig") * 2)
    assert [entry.value for entry in read_entries(path)] == RECORDS * 2


@pytest.mark.parametrize("name", DATA_FILES)
@pytest.mark.parametrize("any_bytes", [False, True])
def test_a_data_file_in_another_encoding_gives_no_record(tmp_path, name, any_bytes):
    (path := tmp_path / name).write_bytes(DATA_FILES[name].encode("cp1252"))
    try:
        entries = read_entries(path, any_bytes=any_bytes, with_csv=True)
        problems = [entry.problem or "" for entry in entries]
    except FactoryError as error:
        problems = [str(error)]
    assert problems and all(CURE in problem for problem in problems)


def test_settings_in_another_encoding_are_refused_at_their_line(tmp_path):
    (tmp_path / ".env").write_text("A=é\r\n", encoding="cp1252")
    with pytest.raises(FactoryError, match=rf"\.env:1: {CURE}"):
        load_keys(tmp_path)
    (path := tmp_path / "env.yaml").write_bytes("a: 1\n".encode("utf-8-sig") + b"\xe9: 2\n")
    with pytest.raises(FactoryError, match=rf"env\.yaml:2: {CURE}"):
        read_yaml(path, dict)
