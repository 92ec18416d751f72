import pytest
from reading import ask

from trainrules.control import Control, Request

pytestmark = pytest.mark.usefixtures("poll_at_once")


def test_each_request_is_given_once_and_none_from_an_earlier_job(tmp_path):
    ask(tmp_path, "stop")
    reader = Control(tmp_path)
    assert reader.poll() == []
    ask(tmp_path, "tensors", 2)
    ask(tmp_path, "profile")
    assert reader.poll() == [Request("tensors", 2, "a test"), Request("profile", 3, "a test")]
    assert reader.poll() == []


def test_half_a_request_waits_for_the_rest(tmp_path, caplog):
    reader = Control(tmp_path)
    reader.path.write_text('{"version": 1, "as')
    assert reader.poll() == []
    assert caplog.text == ""
    reader.path.write_text('{"version": 1, "ask": "stop"}')
    assert reader.poll() == [Request("stop")]


@pytest.mark.parametrize(
    "line",
    [
        '{"version": 1, "as',
        "[1]",
        '{"version": 2, "ask": "stop"}',
        '{"version": 1, "ask": "dance"}',
        '{"version": 1, "ask": "tensors", "steps": 0}',
    ],
)
def test_a_bad_line_is_named_and_costs_no_other(tmp_path, caplog, line):
    reader = Control(tmp_path)
    reader.path.write_text("\n" + line)
    ask(tmp_path, "stop")
    assert [request.ask for request in reader.poll()] == ["stop"]
    assert "trainrules.control was not read" in caplog.text
    assert "at byte 1:" in caplog.text


def test_a_file_that_is_made_anew_is_read_from_its_start(tmp_path):
    ask(tmp_path, "tensors")
    reader = Control(tmp_path)
    reader.path.unlink()
    assert reader.poll() == []
    ask(tmp_path, "stop")
    assert [request.ask for request in reader.poll()] == ["stop"]
