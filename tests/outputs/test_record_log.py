import asyncio
import json
import os

import pytest

from logwatch.outputs.record_log import RecordLog
from logwatch.support.errors import InputError
from tests.outputs.samples import oom

LINE = len(oom(id="00").to_json()) + 1


def write(path, *batches, max_bytes=1 << 20, keep=2):
    async def scenario():
        log = RecordLog(path, max_bytes, keep)
        await log.open()
        for batch in batches:
            await log.append([oom(id=f"{number:02}") for number in batch])

    asyncio.run(scenario())


def contents(folder):
    return {
        file.name: [int(json.loads(line)["id"]) for line in file.read_text().splitlines()] for file in folder.iterdir()
    }


def test_a_restart_appends_and_others_cannot_read(tmp_path):
    path = tmp_path / "new" / "log"
    write(path, [1, 2])
    write(path, [3])
    assert contents(path.parent) == {"log": [1, 2, 3]}
    assert path.stat().st_mode & 0o007 == 0


@pytest.mark.parametrize("batches", [[range(11)], [[n] for n in range(11)]], ids=["at once", "one by one"])
def test_rotation_bounds_it(tmp_path, batches):
    write(tmp_path / "log", *batches, max_bytes=3 * LINE)
    assert contents(tmp_path) == {"log": [9, 10], "log.1": [6, 7, 8], "log.2": [3, 4, 5]}


def test_keeping_no_copies_and_a_line_larger_than_the_limit(tmp_path):
    write(tmp_path / "log", range(3), max_bytes=10, keep=0)
    assert contents(tmp_path) == {"log": [2]}


def test_half_a_line_does_not_spoil_the_next(tmp_path):
    (tmp_path / "log").write_text('{"id": "torn')
    write(tmp_path / "log", [1])
    assert json.loads((tmp_path / "log").read_text().splitlines()[1])["id"] == "01"


def test_a_pipe_is_written_and_never_renamed(tmp_path):
    os.mkfifo(tmp_path / "log")
    reader = os.open(tmp_path / "log", os.O_RDWR)
    write(tmp_path / "log", range(3), max_bytes=10)
    assert len(os.read(reader, 65536)) == 3 * LINE
    assert [file.name for file in tmp_path.iterdir()] == ["log"]
    os.close(reader)


def test_a_path_that_cannot_be_written_is_refused_at_the_start(tmp_path):
    with pytest.raises(InputError, match=r"cannot write the incident log .*: Is a directory"):
        write(tmp_path)


def test_lines_wait_while_it_cannot_be_written(tmp_path, caplog):
    folder = tmp_path / "logs"

    async def scenario():
        log = RecordLog(folder / "log", 1 << 20, 1)
        await log.open()
        folder.rename(tmp_path / "away")
        await log.append([oom(id="1")])
        await log.append([oom(id="2")])
        assert log.failing
        folder.mkdir()
        await log.append([])
        assert not log.failing

    asyncio.run(scenario())
    assert contents(folder) == {"log": [1, 2]}
    assert caplog.text.count("cannot write") == 1
