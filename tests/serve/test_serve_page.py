import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import tagstream

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(require, say):
    require(shutil.which("chromium"), "chromium")
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={say('seven, four, six')}",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(viewport={"width": 820, "height": 430}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    page.goto(server.url)
    yield page
    page.close()
    assert not faults


def final(page):
    return page.locator("#final .label")


def test_typing_turns_pending_labels_final(page):
    page.select_option("#model", "en-names")
    page.locator("#input").press_sequentially("🎉 Yesterday I met Maria Lopez")
    expect(page.locator("#pending .label")).to_have_text(["Maria Lopez"])
    expect(page.locator("#delay")).to_have_text(re.compile(r"[1-9]\d* characters behind.* \d+ ms"))
    page.locator("#input").press_sequentially(" at the station and we walked home.")
    expect(final(page)).to_have_text(["Maria Lopez"])
    page.click("#finish")
    expect(page.locator("#final")).to_have_text(page.input_value("#input"))
    expect(page.locator("#pending")).to_be_empty()


def test_an_edit_starts_afresh_and_markup_stays_text(page):
    page.select_option("#model", "toy")
    page.fill("#input", "one two ")
    expect(final(page)).to_have_text(["one", "two"])
    page.fill("#input", "<b>won</b> two ")
    expect(final(page)).to_have_text(["<b>won</b>", "two"])
    expect(page.locator("#output b")).to_have_count(0)


def test_a_long_paste_gets_the_librarys_labels(page):
    text = "我们今天去北京大学。" * 900
    page.select_option("#model", "zh-words")
    page.fill("#input", text)
    page.click("#finish")
    expect(page.locator("#final")).to_have_text(text)
    words = final(page).evaluate_all("nodes => nodes.map(node => node.textContent)")
    assert words == [label.text for label in tagstream.load("zh-words").tag(text)]


def test_prices(page):
    prices = [100 + step % 7 for step in range(160)]
    page.select_option("#model", "trend")
    page.fill("#input", ", ".join(map(str, prices)) + " ")
    expect(final(page)).to_have_text([label.text for label in tagstream.load("trend").tag(prices)])
    page.fill("#input", "1,5 ")
    expect(page.locator("#error")).to_contain_text("Price 1 is not a number")


def test_the_microphone(page):
    page.select_option("#model", "en-digits")
    page.click("#speak")
    expect(page.locator("#final")).to_contain_text("seven four six")
    page.click("#speak")
    expect(page.locator("#speak")).to_have_text("Speak")
    expect(page.locator("#delay")).to_contain_text("0.00 s behind")
    expect(page.locator("#error")).to_be_empty()


def test_it_asks_for_the_token_and_resumes_after_an_idle_spell(page, strict):
    page.goto(strict.url)
    page.fill("#token", "sesame")
    page.press("#token", "Enter")
    expect(page.locator("#model option")).to_have_count(1)
    page.fill("#input", "let me ")
    expect(page.locator("#error")).to_contain_text("Nothing moved")
    page.fill("#input", "let me in ")
    expect(final(page)).to_have_text(["let", "me", "in"])
