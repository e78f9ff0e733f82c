"""The man page's section COMMANDS is generated from the program. This writes it again:

CNNBENCH_WRITE_REFERENCE=1 ctest --test-dir build -R man_page
"""

import os
import re
import shutil
import subprocess

import pytest


def test_the_page_is_current(user):
    page = user.root / "docs/cnnbench.1"
    head, _, tail = re.split(r"^\.SH (?:COMMANDS|EXIT STATUS)\n", page.read_text(), flags=re.M)
    current = f"{head}.SH COMMANDS\n{user('--roff').stdout}.SH EXIT STATUS\n{tail}"
    if "CNNBENCH_WRITE_REFERENCE" in os.environ:
        page.write_text(current)
    assert page.read_text() == current, __doc__


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_groff_shows_every_command_and_option_of_the_help(user):
    words = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", "docs/cnnbench.1"]
    shown = subprocess.run(words, cwd=user.root, capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   (\w+)\n((?: {4}.*\n|\n)+)", shown.stdout, re.M))
    assert list(sections) == re.findall(r"^  (\w+) ", user("--help").stdout, re.M)
    for command, text in sections.items():
        flags = re.findall(r"^  (--[\w-]+)", user(command, "--help").stdout, re.M)
        entries = re.split("The +other +flags", text)[0]
        assert re.findall(r"^ {5,8}(--[\w-]+)", entries, re.M) == flags
