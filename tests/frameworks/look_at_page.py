"""Opens a page in Chromium at a width, and prints what it finds as JSON."""

import json
import sys

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

LAYOUT = """() => {
  const outside = [...document.querySelectorAll('svg text')].filter(text => {
    const own = text.getBoundingClientRect(), chart = text.ownerSVGElement.getBoundingClientRect();
    return own.width > 0 && (own.left < chart.left - 2 || own.right > chart.right + 2);
  });
  const scales = [...document.querySelectorAll('svg')]
    .map(chart => chart.getBoundingClientRect().width / chart.viewBox.baseVal.width)
    .filter(Boolean);
  return {
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    clipped: outside.map(text => text.textContent),
    shrunk: Math.min(...scales) < 0.95,
    logo: document.querySelector('header img')?.naturalWidth,
  };
}"""


def first_column(table):
    return table.locator("tbody tr:visible td:first-child").all_inner_texts()


def use_table(page):
    """The first table of rates, which has a row for each model."""
    table = page.locator("figure.table", has_text="Rates with their").first
    seen = {"rows": first_column(table)}
    if table.locator("summary").count():
        table.locator("summary").click()
        seen["all"] = len(first_column(table))
    if table.locator("th button").count():
        table.locator("th:not(.text) button").first.click()
        seen["sorted"] = first_column(table)
    if table.locator("input").count():
        table.locator("input").fill("NET7")
        seen["filtered"] = first_column(table)
    return seen


def look(browser, address, width, scripts=True, colours="light"):
    viewport = {"width": width, "height": 900}
    page = browser.new_page(viewport=viewport, java_script_enabled=scripts, color_scheme=colours)
    seen = {"requests": [], "errors": []}
    page.on("request", lambda request: seen["requests"].append(request.url))
    page.on("pageerror", lambda error: seen["errors"].append(str(error)))
    page.goto(address)
    seen["requests"].remove(address)
    if scripts:
        page.evaluate("document.querySelectorAll('details:not(.all)').forEach(d => d.open = true)")
        seen.update(page.evaluate(LAYOUT))
    return page, seen


with sync_playwright() as playwright:
    chromium = playwright.chromium.launch(executable_path="/usr/bin/chromium")
    task, address, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
    page, seen = look(chromium, address, **options)
    if task == "axe":
        violations = Axe().run(page).response["violations"]
        seen["violations"] = [(own["id"], own["nodes"][0]["html"]) for own in violations]
    else:
        seen = use_table(page)
    print(json.dumps(seen))
