import json
import re
import subprocess

import pytest

# The page allows no scripts, so another page frames it and looks in.
PROBE = """<iframe src="site/index.html" style="width: {width}px; height: 900px"></iframe><script>
onload = () => {{
  const page = frames[0].document;
  const outside = [...page.querySelectorAll('svg text')].filter(text => {{
    const own = text.getBoundingClientRect(), chart = text.ownerSVGElement.getBoundingClientRect();
    return own.left < chart.left - 2 || own.right > chart.right + 2;
  }});
  document.body.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    sections: [...page.querySelectorAll('h2')].map(heading => heading.textContent),
    headRows: page.querySelectorAll('thead')[1].rows.length,
    charts: page.querySelectorAll('svg').length,
    clipped: outside.map(text => text.textContent),
    requests: frames[0].performance.getEntriesByType('resource').length,
  }});
}};
</script>"""


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_the_screen_and_needs_no_network(user, width):
    user("report", user.root / "results/example", "--with-reference", "--out", "site")
    probe = user.write("probe.html", PROBE.format(width=width))
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    browser += ["--allow-file-access-from-files", f"--user-data-dir={user.folder}/profile"]
    dom = subprocess.check_output([*browser, "--dump-dom", probe.as_uri()], text=True)
    seen = json.loads(re.search(r"<body>(\{.*\})", dom)[1])
    assert seen.pop("charts") >= 6
    assert seen == {
        "overflow": 0,
        "sections": ["Overview", "Summary", "Results", "Scripts"],
        "headRows": 3,
        "clipped": [],
        "requests": 0,
    }
