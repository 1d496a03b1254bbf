"""The page in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import PATIENCE, wait_until
from web import numbers_through, serve

expect.set_options(timeout=PATIENCE * 1000)

# It holds every tuple for good, so a kill always finds some in flight.
HOARDER = {"type": "fault", "batch": 100_000, "tick": "1h"}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))


@pytest.fixture
def page(browser):
    """The test fails if a script throws, or if the page tries anything that its security policy forbids."""
    page = browser.new_page(reduced_motion="reduce")
    page.set_default_timeout(PATIENCE * 1000)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Security Policy" in message.text and errors.append(message.text))
    yield page
    page.close()
    assert errors == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def total(page, title):
    return page.locator("#totals div", has_text=title).locator("dd")


def test_the_kill_button_leads_to_a_replay(cluster, page):
    run = cluster.submit(numbers_through(HOARDER, rate=20))
    pid = run.pid_of("middle:0")
    # A canvas keeps no text, so this notes what is written on each.
    page.add_init_script("""
        const {fillText} = CanvasRenderingContext2D.prototype;
        CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
          (this.canvas.texts ??= new Set()).add(text);
          fillText.call(this, text, ...place);
        };""")
    page.goto(serve(cluster, "ui", "test"))
    expect(page.locator("#graph .name")).to_have_text(["numbers", "middle", "sink"])
    expect(page.locator("#graph .edge")).to_have_count(2)
    expect(page.locator("#graph [data-name=middle]")).to_contain_text("holds")
    expect(total(page, "Replayed")).to_have_text("0")

    button(page, "Kill middle:0").click()

    expect(page.locator("#events tr", has=page.locator("[data-word=death]"))).to_contain_text("middle:0")
    expect(page.locator("#events tr", has=page.locator("[data-word=replay]")).first).to_contain_text("numbers:0")
    expect(total(page, "Replayed")).not_to_have_text("0")
    run.until_replaced("middle:0", pid)
    expect(page.locator("#workers tr", has_text="middle:0")).to_contain_text(str(run.pid_of("middle:0")))
    marked = "charts => charts.filter(({texts}) => texts.has('death of middle:0') && texts.has('replay')).length"
    wait_until(lambda: page.locator("canvas").evaluate_all(marked) == 2, "both charts to mark them")


def test_a_dead_letter_is_shown_as_text_and_can_be_retried(cluster, page):
    markup = "<img src=x onerror=alert(1)><b id=injected>"
    cluster.write("in.txt", f"{markup}\n" + "good\n" * 10_000)
    gate = cluster.write("gate", "")
    picky = {"type": "fault", "inputs": ["lines"], "match": markup, "fail_while": str(gate)}
    spouts = {"lines": {"type": "file", "path": "in.txt", "rate": 20}}
    run = cluster.submit({"spouts": spouts, "bolts": {"picky": picky}, "settings": {"max_attempts": 1}})
    page.goto(serve(cluster, "ui", "test"))

    expect(page.locator("#letters")).to_contain_text(markup)
    expect(page.locator("#events")).to_contain_text(markup)
    expect(page.locator("main img, #injected")).to_have_count(0)
    gate.unlink()
    page.locator("#letters").get_by_role("button").click()
    expect(page.locator("#letters")).to_have_text("None.")
    assert run.dead_letters() == []


def test_a_trace_can_be_stepped_until_its_ledger_is_zero(cluster, page):
    cluster.submit(numbers_through({"type": "identity"}, rate=20))
    page.goto(serve(cluster, "ui", "test"))
    button(page, "Start tracing").click()
    expect(page.locator("#steps .current")).to_contain_text("launches")
    button(page, "Stop tracing").click()
    expect(page.locator("#ledger")).to_contain_text("no entry yet")
    expect(page.locator("#tree b")).to_have_text(["numbers:0"])

    bits_set = []
    while button(page, "Next").is_enabled():
        button(page, "Next").click()
        bits_set.append(page.locator("#ledger .set").count())
    assert max(bits_set) > 0 and bits_set[-1] == 0
    expect(page.locator("#tree .badge")).to_have_text(["complete", "acked", "acked"])
    expect(page.locator("#tree li li li b")).to_have_text("sink:0")


def test_back_pressure_shows_on_the_graph(cluster, page):
    cluster.submit(
        numbers_through({"type": "fault", "delay": "20ms"}, payload_bytes=100_000) | {"settings": {"ackers": 0}}
    )
    page.goto(serve(cluster, "ui", "test"))
    expect(page.locator("#graph .blocked[data-name=numbers]")).to_contain_text("waits for middle:0")
    expect(page.locator("#graph .edge").first).to_have_class("edge blocked")


def test_the_page_follows_a_topology_from_before_its_start_to_after_its_end(cluster, page):
    ui = cluster.start("ui")
    page.goto(ui.stdout.readline())
    expect(page.locator("#nothing")).to_be_visible()
    run = cluster.submit(numbers_through({"type": "identity"}, rate=20))
    button(page, "Pause").click()
    wait_until(lambda: run.status()["state"] == "paused")
    button(page, "Unpause").click()
    expect(page.locator("#state")).to_contain_text("running")
    run.stop()
    expect(page.locator("#state")).to_contain_text("stopped")
    expect(button(page, "Kill middle:0")).to_be_disabled()

    cluster.run(numbers_through({"type": "identity"}, limit=1234), "--name", "other")
    page.get_by_label("Topology").select_option("other")
    expect(total(page, "Acked")).to_have_text("1,234")
    ui.terminate()
    expect(page.locator("#trouble")).to_contain_text("Cannot refresh")
