"""What all commands share: help, flags and messages."""
import pytest

from harness import ROOT, lineprobe

COMMANDS = "trace steps record script report probe lines hist latency run annotate diff pack".split()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    assert f"  {command} " in lineprobe("--help").stdout
    assert f"lineprobe {command} " in lineprobe(command, "--help").stdout.split("examples:")[1]
    assert lineprobe("help", command).stdout == lineprobe(command, "-h").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_flag_is_never_ignored(command):
    assert "--frobnicate is not supported" in lineprobe(command, "--frobnicate", status=2).stderr


@pytest.mark.parametrize("argv, message", [
    (["nonsense"], "there is no command 'nonsense'"),
    (["report", "-i"], "-i needs a value"),
    (["report", "-j", "many"], "not 'many'"),
    (["report", "--stdio=yes"], "--stdio takes no value"),
    (["script", "--format", "yaml"], "choose from: "),
    (["\033[2J"], "\\x1b[2J"),
])
def test_bad_usage_names_the_mistake(argv, message):
    result = lineprobe(*argv, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_perfs_column_number_is_a_file_name_with_a_warning(tmp_path):
    capture = ROOT / "tests/released/0.1.0/shop.data"
    assert "-o COLUMN is not supported" in lineprobe("diff", "-o", "1", capture, capture, cwd=tmp_path).stderr
    assert (tmp_path / "1").read_text() == lineprobe("diff", capture, capture).stdout


@pytest.mark.parametrize("command", ["script", "report", "annotate"])
def test_text_never_replaces_a_capture(tmp_path, command):
    recorded = (ROOT / "tests/fuzz/seeds/capture/recorded").read_bytes()
    capture = tmp_path / "capture"
    capture.write_bytes(recorded)
    assert "is a capture" in lineprobe(command, "-i", capture, "-o", capture, status=2).stderr
    assert capture.read_bytes() == recorded


@pytest.mark.parametrize("argv, message", [
    (["record", "-k", "realtime", "-e", "page-faults", "--", "true"], "perf's -k CLOCK is not supported"),
    (["annotate", "-s", "main"], "the function is a plain word"),
    (["report", "--source", "-n"], "--source takes a folder, here '-n'"),
])
def test_a_flag_that_means_something_else_to_perf_says_so(tmp_path, argv, message):
    assert message in lineprobe(*argv, cwd=tmp_path, status=None).stderr
