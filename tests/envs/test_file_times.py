"""A copied file's times read the same in every episode, whenever that runs."""

from datetime import UTC, datetime, timedelta

from reflex_factory.envs.mcp.folder import pack, unpack
from reflex_factory.envs.mcp.volatile import FIXED_TIME, with_fixed_time


def test_times_of_a_file_that_was_just_saved_do_not_depend_on_the_clock_or_on_reads(tmp_path):
    for name in ("notes", "copy"):
        (tmp_path / name).mkdir()
    (tmp_path / "notes/a.md").write_text("milk")
    pack(tmp_path / "notes", tmp_path / "state.tar")
    unpack(tmp_path / "state.tar", tmp_path / "copy")
    file, now = tmp_path / "copy/a.md", datetime.now(UTC)

    def shown(seconds, since):
        return with_fixed_time(datetime.fromtimestamp(seconds, UTC).isoformat(), since)

    modified = file.stat().st_mtime
    assert shown(modified, now) == shown(modified, now + timedelta(hours=1)) != FIXED_TIME
    before = shown(file.stat().st_atime, now)
    file.read_text()
    assert before == shown(file.stat().st_atime, now) == FIXED_TIME
