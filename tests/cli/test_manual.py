"""The manual's links lead somewhere, and it quotes the programs truly."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def text_under(*folders):
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    return "\n".join(path.read_text(errors="replace") for path in files)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_their_anchors_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    names = re.findall(
        r"`((?:src|tests|scripts|configs|jobs|cmake)/[\w./-]*)[` ]", page.read_text()
    )
    assert [name for name in names if not (ROOT / name).exists()] == []


def test_the_readme_leads_to_every_page():
    links = re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text())
    assert set(PAGES) - {ROOT / link for link in links} == {ROOT / "README.md"}


def test_the_pages_that_the_code_names_exist():
    names = set(re.findall(r"docs/\w+\.md", text_under("src", "scripts", "configs", "jobs")))
    assert names
    assert [name for name in names if not (ROOT / name).exists()] == []


def test_troubleshooting_quotes_real_messages():
    source = re.sub(r'"\s*\n\s*f?"', "", text_under("src"))  # joins the parts of long literals
    page = (ROOT / "docs/troubleshooting.md").read_text()
    tables = "".join(re.findall(r"^\| message \|.*\n((?:\|.*\n)+)", page, re.MULTILINE))
    messages = re.findall(r"^\| `(.*?)` \|", tables, re.MULTILINE)
    assert messages
    patterns = {text: ".*".join(map(re.escape, text.split("..."))) for text in messages}
    assert [text for text in messages if not re.search(patterns[text], source)] == []
