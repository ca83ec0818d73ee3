import json
import shutil

import numpy as np
import pytest

import pymc_mallows as pmm
from pymc_mallows import elicit
from tests.summaries.fits import enumerated

ITEMS = ["egg", "<i>eel</i>", "$5 or $6 roe", "tuna"]

# Stands where a notebook does: it passes the model's state between the page and Python.
HOST = """async ([source, state]) => {
  const listeners = {};
  let unsaved = {};
  const model = {
    get: (name) => state[name],
    on: (event, listener) => (listeners[event] ??= []).push(listener),
    set: (name, value) => { unsaved[name] = value; apply({ [name]: value }); },
    save_changes: async () => {
      const changes = unsaved;
      unsaved = {};
      apply(JSON.parse(await window.toPython(changes)));
      window.replies += 1;
    },
  };
  function apply(changes) {
    Object.assign(state, changes);
    for (const name in changes) listeners[`change:${name}`]?.forEach((listener) => listener());
  }
  window.replies = 0;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  (await import(url)).default.render({ model, el: document.body });
}"""


def test_the_widget_shows_the_prior_that_it_gives():
    widget = elicit.widget(ITEMS)
    widget.order, widget.n_ranked, widget.confidence = [3, 0, 2, 1], 2, 0.5
    assert widget.prior.rho0.tolist() == [2, 3.5, 3.5, 1]
    rankings, chances = enumerated(widget.prior.rho0, widget.prior.eta)
    table = np.einsum("m,mir->ir", chances, rankings[..., None] == np.arange(1, 5))
    np.testing.assert_allclose(widget.probabilities, table[widget.order], atol=1e-4)


@pytest.mark.parametrize("change", [("order", [0, 0, 1, 2]), ("n_ranked", 5), ("confidence", 1)])
def test_bad_settings(change):
    with pytest.raises(pmm.RankingError, match=change[0]):
        setattr(elicit.widget(ITEMS), *change)


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs chromium or google-chrome on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser.new_page()
        browser.close()


@pytest.mark.slow
def test_an_interview_in_a_browser(page):
    widget = elicit.widget(ITEMS)

    def receive(changes):
        widget.set_state(changes)
        return json.dumps(widget.get_state("probabilities"))

    page.expose_function("toPython", receive)
    page.add_style_tag(content=widget._css)
    state = widget.get_state(["names", "order", "n_ranked", "confidence", "probabilities"])
    page.evaluate(HOST, [widget._esm, state])
    names, rows = page.locator("tbody th"), page.locator("tbody tr")
    assert names.all_inner_texts() == ITEMS

    names.nth(3).drag_to(names.nth(0))
    page.get_by_label("Move $5 or $6 roe up").click()
    page.get_by_label("How sure").fill("0.9")
    page.get_by_label("How many").fill("2")
    page.wait_for_function("window.replies === 4")

    assert names.all_inner_texts() == ["tuna", "egg", "$5 or $6 roe", "<i>eel</i>"]
    assert (widget.confidence, widget.prior.rho0.tolist()) == (0.9, [2, 3.5, 3.5, 1])
    first = f"{float(widget.prior.rank_probabilities.sel(item='tuna', rank=1)):.0%}"
    assert rows.nth(0).locator(".pmm-cell").first.inner_text() == first
    assert f"tuna is first with probability {first}" in page.locator(".pmm-reading").inner_text()
