import re

import pytest


def commands_of(user):
    return re.findall(r"^  (\w+) ", user("--help").stdout, re.M)


def test_help_of_a_command_is_its_flag_and_fits_a_terminal(user):
    assert user("help").stdout == user("--help").stdout == user(status=2).stderr
    assert {"run", "help"} <= set(commands_of(user))
    for command in commands_of(user):
        text = user("help", command).stdout
        assert text == user(command, "--help").stdout == user("--help", command).stdout
        assert f"Usage: cnnbench {command} " in text
        assert max(map(len, text.splitlines())) <= 100, command


def test_it_shows_examples_values_and_defaults(user):
    text = " ".join(user("help", "verify").stdout.split())
    assert "Examples: cnnbench verify lenet" in text
    assert "--precision fp32|tf32|bf16|fp16 The number format (default: fp32" in text
    assert "cnnbench merge [OPTIONS] DIR... --out DIR" in user("merge", "-h").stdout


def test_the_help_of_an_audited_command_is_its_own(user):
    assert "Usage: sleep" in user("audit", "--", "sleep", "--help", env={"LC_ALL": "C"}).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["help", "sumbit"], 'did you mean "submit"'),
        (["merge", "a"], "--out is required; see `cnnbench help merge`"),
    ],
)
def test_bad_usage_leads_to_the_help(user, words, message):
    assert message in user(*words, status=2).stderr
