import html
import json
import re
import shutil
import socket
from html.parser import HTMLParser

NASTY = """=<script>x</script> | {{t}} "q" [[l]]"""


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names = set()
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.names.update([tag, *(name for name, _ in attrs)])


def page(user, name="index.html"):
    return (user.folder / "site" / name).read_text()


def test_the_summary_finds_the_reports_main_result(user):
    user("import", user.root / "results/reference/figures.csv", "--out", "out")
    user("report", "out", "--out", "site")
    for name in ("index.html", "index.md", "index.wiki"):
        assert "local is 3.2 to 5.8 times as fast as Anaconda" in page(user, name)
    assert '<th colspan="4">28 CPU cores</th>' in page(user)
    assert '<th colspan="2">images/second</th>' in page(user)


def test_names_stay_text_in_every_output(user):
    user.run(system=NASTY, toolchains={NASTY: {}, "b": {}})
    user("report", "out", "--out", "site", "--with-reference")
    assert not Tags(page(user)).names & {"src", "link"}
    assert page(user).count("<script") == 1
    assert NASTY in html.unescape(page(user))
    assert "Texas A" in page(user)
    for name in ("index.md", "index.wiki"):
        prose = re.sub(r"```.*?```|<pre>.*?</pre>", "", page(user, name), flags=re.DOTALL)
        assert not re.search(r"<script|\{\{|\[\[l|> \| ", prose)
        assert NASTY in html.unescape(prose)
    assert user.rows("site/results.csv")[0]["system"] == "'" + NASTY


def test_a_missing_cell_keeps_its_reason_and_history_is_drawn(user):
    rows = user.run(status=1, precision=["fp32", "fp16"])
    shutil.copytree(user.folder / "out", user.folder / "old")
    earlier = {**user.result(rows[0]), "date": "2020-01-02T00:00:00Z", "images_per_second": 0.125}
    (user.folder / "old/cells" / rows[0]["cell"] / "result.json").write_text(json.dumps(earlier))
    user("report", "old", "out", "--out", "site")
    assert re.search(r"<td>- <small>not available: [^<]*fp16</small>", page(user))
    assert "History" in page(user)
    assert user.rows("site/results.csv")[0]["images_per_second"] == rows[0]["images_per_second"]


def test_anonymize_leaves_out_who_and_where(user):
    slurm = {"account": "grant4711", "mail-user": "quill@example.org"}
    user.run(slurm=slurm, toolchains={"a": {"env": {"MKL_HOME": "/home/zebedee/mkl"}}})
    user("report", "out", "--out", "site")
    secrets = ["grant4711", "quill", "zebedee", socket.gethostname()]
    assert all(secret in page(user) for secret in secrets)
    user("report", "out", "--out", "site", "--anonymize")
    for path in (user.folder / "site").iterdir():
        assert not [s for s in secrets if re.search(rf"\b{re.escape(s)}\b", path.read_text())], path


def test_a_page_never_replaces_results(user):
    user.run()
    assert "choose another" in user("report", "out", "--out", "out", status=2).stderr
