from dataclasses import dataclass

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Page, expect

from tests.services.api import Api, eventually
from tests.services.console.browsing import CHROMIUM, DESKTOP, TABLET, chromium, sign_in

_PATIENCE = 60_000


@dataclass
class Console:
    page: Page
    api: Api

    def open(self, route, api=None):
        sign_in(self.page, api or self.api)
        self.page.goto(f"{self.api.url}/#/{route}")

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def confirm(self, name):
        self.press(name, self.page.get_by_role("dialog"))

    def choose(self, field, state):
        group = self.page.get_by_role("radiogroup", name=field, exact=True)
        group.get_by_role("radio", name=state, exact=True).check()

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)

    def download(self, link):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=link).click()
        return started.value.path()

    def wait_minutes_for(self, locator):
        """Winds on the page's clock, which must have been installed, until something is shown."""
        eventually(lambda: self.page.clock.fast_forward(61_000) or locator.is_visible())

    def check_access(self):
        """The page, once settled, breaks none of axe-core's rules and fits a tablet."""
        expect(self.page.locator(".loading, [aria-busy=true]")).to_have_count(0)
        found = Axe().run(self.page, options={"iframes": False, "resultTypes": ["violations"]})
        assert not found.violations_count, found.generate_report()
        self.page.set_viewport_size(TABLET)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"]
        self.page.set_viewport_size(DESKTOP)


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=_PATIENCE)
    with chromium() as running:
        yield running


@pytest.fixture
def console(browser, api):
    """Any script error, breach of the content security policy or foreign request fails the test."""
    faults = []

    def on_message(message):
        # Chromium logs each refusal by the API, which some journeys provoke.
        refusal = message.text.startswith("Failed to load") and "/static/" not in str(
            message.location
        )
        if message.type == "error" and not refusal:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith((f"{api.url}/", "data:")):
            faults.append(request.url)

    with browser.new_context(viewport=DESKTOP, reduced_motion="reduce") as context:
        context.set_default_timeout(_PATIENCE)
        context.on("console", on_message)
        context.on("request", on_request)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
        yield Console(context.new_page(), api)
    assert faults == []
