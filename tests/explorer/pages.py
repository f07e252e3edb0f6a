"""The explorer's page in a browser."""

from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect

PHONE = {"width": 320, "height": 640}
expect.set_options(timeout=30_000)


@contextmanager
def page_of(browser, served):
    """No test may cause a script error, a dialog, or a request to anywhere else."""
    trouble, origin = [], served.url.partition("?")[0]
    with browser.new_context(base_url=served.url) as context:
        context.request.get(served.url)  # which leaves the token in a cookie
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: "Failed to load" in message.text or trouble.append(message.text))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(origin) or trouble.append(request.url))
        yield page
    assert trouble == []


def visit(page, view, **parameters):
    page.goto("about:blank")
    page.goto(f"/#/{view}?{urlencode(parameters)}")
    page.wait_for_selector("main:not([aria-busy]) :is(h1, h2)")


def overflow(page):
    """By how many pixels the page or a table scrolls sideways."""
    return max(page.locator("html, .scroll").evaluate_all("all => all.map(own => own.scrollWidth - own.clientWidth)"))
