"""How long the console keeps its user waiting, in Chromium."""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Locator

from benchmarks.measure import Table
from tests.services.api import Api
from tests.services.console.browsing import DESKTOP, chromium, sign_in, star_bif
from tests.services.processes import Embedded

NETWORKS = Path(os.environ["PRIORA_REFERENCE_DATA"], "networks")
LOADS, CLICKS = 3, 11
PAGES = {
    # What is on the page once it is of use, what holds a finding, and the control that sets it.
    "diagnose": (".consultation:has(.field):has(.classes)", ".field", "input"),
    "network": (".explorer[aria-busy=false]", ".node:not(.target)", ".state"),
}

_AWAIT_PAINT = """
window.painted = (selector) => new Promise((resolve) => {
  const look = () => document.querySelector(selector)
    ? setTimeout(() => resolve(performance.now()))
    : requestAnimationFrame(look);
  requestAnimationFrame(look);
});"""
_CLICK = """async (control) => {
  const start = performance.now();
  control.click();
  await Promise.resolve();
  return await painted("main > [aria-busy=false], .results[aria-busy=false]") - start;
}"""


def tables() -> Iterator[Table]:
    models = {
        "asia": ((NETWORKS / "asia.bif").read_bytes(), "lung"),
        "hepar2": ((NETWORKS / "hepar2.bif").read_bytes(), "Cirrhosis"),
        "star": (star_bif(1000), "disease"),
    }
    with TemporaryDirectory() as scratch, chromium() as browser:
        platform = Embedded(Path(scratch), trainer_workers=1).start()
        try:
            rows = []
            for name, (bif, target) in models.items():
                platform.api.import_network(name, bif, target)
                findings = platform.api.get(f"/v1/models/{name}")["findings"]
                for page in PAGES:
                    waits = _waits(browser, platform.api, page, name)
                    rows.append([page.title(), name, f"{findings:,}", *(f"{w:.0f}" for w in waits)])
        finally:
            platform.stop()
    yield Table(
        "The console",
        "Wall time in headless Chromium, on the same machine as `priora up`. A load runs from the "
        "request for the page, with an empty cache, until its probabilities are painted: the first "
        f"after the import, and the median of {LOADS} more. A click sets one more finding, "
        "which is in view, and "
        f"runs until the new answer is painted: the median of up to {CLICKS}. `star` is a disease "
        "with 1,000 findings. No peer has such a page.",
        ["Page", "Model", "Findings", "First load, ms", "Load, ms", "Click to update, ms"],
        rows,
    )


def _waits(browser: Browser, api: Api, name: str, model: str) -> tuple[float, float, float]:
    (ready, findings, control), loads = PAGES[name], []
    for attempt in range(1 + LOADS):
        with browser.new_context(viewport=DESKTOP) as context:
            page = context.new_page()
            page.add_init_script(f"{_AWAIT_PAINT} window.loaded = painted({ready!r});")
            sign_in(page, api)
            page.goto(f"{api.url}/#/{name}/{model}")
            loads.append(page.evaluate("loaded"))
            if attempt == LOADS:
                clicks = [_click(each, control) for each in page.locator(findings).all()[:CLICKS]]
    return loads[0], median(loads[1:]), median(clicks)


def _click(finding: Locator, control: str) -> float:
    finding.locator("button, input").first.focus()  # which brings it into view
    finding.page.wait_for_timeout(300)
    return finding.locator(control).first.evaluate(_CLICK)
