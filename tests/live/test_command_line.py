"""What all commands share: help, flags and messages."""
import pytest

from harness import lineprobe

COMMANDS = "trace record script report probe lines hist latency run annotate diff pack".split()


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
