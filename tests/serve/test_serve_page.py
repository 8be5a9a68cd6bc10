import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.sync.client import connect

import tagstream
from tests.serve.running import ask, serving, until

expect.set_options(timeout=30_000)
WATCH_MICROPHONES = """
window.tracks = [];
const ask = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (ask) navigator.mediaDevices.getUserMedia = async (wish) => {
  const device = await ask(wish);
  tracks.push(...device.getTracks());
  return device;
};
"""
PRICES = [100 + step % 7 + step / 50 for step in range(104)]


@pytest.fixture(scope="module")
def browser(require, say):
    require(shutil.which("chromium"), "chromium")
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={say('one, three, five')}",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(viewport={"width": 820, "height": 560}), []
    page.add_init_script(WATCH_MICROPHONES)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    page.goto(server.url)
    yield page
    page.close()
    assert not faults


def final(page):
    return page.locator("#final .label")


def microphones_on(page):
    return page.evaluate("tracks.filter(track => track.readyState == 'live').length")


def call_for(prices):
    last = tagstream.load("trend").tag(prices)[-1]
    return f"Next move: {last.tag}, {last.confidence:.0%}"


@pytest.mark.parametrize(
    ("job", "place", "shown"),
    [
        ("Redaction", "#redacted", re.compile(r"this is \[PERSON\].*\[EMAIL\] or call \[PHONE\]")),
        ("Entities", "#legend", re.compile("PERSON.*organisation.*place")),
        ("Dictation", "#final", re.compile(r"The meeting .* Friday .* \$25")),
        ("Voice commands", "#final [data-slots='room: kitchen, level: 40']", "kitchen"),
        ("Prices", "#call", "Next move"),
    ],
)
def test_each_job_has_a_sample(page, job, place, shown):
    page.get_by_role("button", name=job).click()
    expect(page.locator(place)).to_contain_text(shown)
    expect(page.locator("#error")).to_be_empty()


def test_it_opens_on_redaction_with_a_view_to_copy(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.fill("#input", "Ask Maria Lopez at maria@example.com or 415-555-0123")
    expect(page.locator("#redacted")).to_have_text("Ask [PERSON] at [EMAIL] or [PHONE]")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "Ask [PERSON] at [EMAIL] or [PHONE]"


def test_tags_are_explained(page):
    page.select_option("#model", "en-pos")
    page.fill("#input", "Birds sing in trees.")
    expect(page.locator("#legend")).to_contain_text("ADPpreposition")


def test_an_edit_keeps_its_place_in_view(page):
    text = "\n\n".join(["Maria Lopez walked home along the river with her dog. " * 8] * 8)
    page.select_option("#model", "en-pos")
    page.fill("#input", text)
    expect(page.locator("#final .label").last).to_be_in_viewport()
    page.fill("#input", "Today " + text)
    expect(final(page).first).to_have_text("Today")
    assert page.locator("#output").evaluate("node => node.scrollTop") == 0


def test_typing_turns_pending_labels_final(page):
    page.select_option("#model", "en-names")
    page.locator("#input").press_sequentially("🎉 Yesterday I met Maria Lopez")
    expect(page.locator("#pending .label")).to_have_text(["Maria Lopez"])
    expect(page.locator("#delay")).to_have_text(re.compile(r"[1-9]\d* characters behind.* \d+ ms"))
    expect(page.locator("#note")).to_contain_text("press Finish")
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


@pytest.mark.parametrize("between", ["\n", ", ", " "])
def test_the_call_is_for_the_last_price(page, between):
    page.select_option("#model", "trend")
    page.fill("#input", between.join(map(str, PRICES)))
    expect(page.locator("#call")).to_have_text(call_for(PRICES))
    expect(page.locator("#chart circle")).to_have_count(4)
    expect(final(page)).to_have_text([label.text for label in tagstream.load("trend").tag(PRICES)])
    page.fill("#input", between.join(map(str, PRICES[:60])))
    expect(page.locator("#call")).to_contain_text("60 of 101 prices")


def test_a_price_file_is_read_as_the_command_line_reads_it(page):
    days = np.datetime64("2024-01-01") + np.arange(len(PRICES))
    rows = [f"{day};{price:.2f}".replace(".", ",") for day, price in zip(days, PRICES, strict=True)]
    table, expected = "\r\n".join(["Date;Close", *reversed(rows)]), call_for(np.round(PRICES, 2))
    page.select_option("#model", "trend")
    page.fill("#input", table)
    expect(page.locator("#call")).to_have_text(expected)
    page.fill("#input", "Date;Close\nsoon;dear")
    expect(page.locator("#error")).not_to_be_empty()
    expect(page.locator("#call")).to_be_empty()
    expect(final(page)).to_have_count(0)
    file = {"name": "prices.csv", "mimeType": "text/csv", "buffer": table.encode("utf-16")}
    page.set_input_files("#file", file)
    expect(page.locator("#call")).to_have_text(expected)


def test_the_keyboard_starts_and_stops_takes_that_add_up(page):
    page.fill("#input", "Keep this.")
    page.select_option("#model", "en-digits")
    page.focus("#speak")
    for _ in range(2):
        before = page.text_content("#final")
        page.keyboard.press("Space")
        expect(page.locator("#final")).to_contain_text(re.compile(f"^{before}.*one three five"))
        assert microphones_on(page) == 1
        page.keyboard.press("Space")
        expect(page.locator("#speak")).to_have_text("Speak")
        expect(page.locator("#delay")).to_contain_text("0.00 s behind")
        assert microphones_on(page) == 0
    expect(page.locator("#speak")).to_be_focused()
    expect(page.locator("#error")).to_be_empty()
    page.click("#clear")
    expect(page.locator("#final")).to_be_empty()
    page.select_option("#model", "toy")
    expect(page.locator("#input")).to_have_value("Keep this.")


def test_it_asks_for_the_token_and_outlasts_an_idle_spell(page, strict):
    page.goto(strict.url)
    page.fill("#token", "芝麻开门")
    page.press("#token", "Enter")
    expect(page.locator("#error")).to_contain_text("does not accept that token")
    with page.expect_websocket() as opened:
        page.fill("#token", " sesame ")
        page.press("#token", "Enter")
        page.fill("#input", "let me ")
    opened.value.wait_for_event("close")
    expect(final(page)).to_have_text(["let", "me"])
    expect(page.locator("#error")).to_be_empty()
    page.fill("#input", "let me in ")
    expect(final(page)).to_have_text(["let", "me", "in"])


def test_it_waits_for_a_server_that_is_restarted(page, toy_environment, tmp_path):
    def started(token, *flags):
        environment = toy_environment | {"TAGSTREAM_TOKEN": token}
        return serving(environment, tmp_path / "log", "toy", "en-digits", "--workers=1", *flags)

    with started("") as first:
        page.goto(first.url)
        page.fill("#input", "one ")
        expect(final(page)).to_have_text(["one"])
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    page.select_option("#model", "en-digits")
    page.click("#speak")
    expect(page.locator("#error")).to_contain_text("server cannot be reached")
    expect(page.locator("#speak")).to_have_text("Speak")
    assert microphones_on(page) == 0
    page.select_option("#model", "toy")
    page.fill("#input", "one two ")
    with started("new", f"--port={first.port}"):
        page.fill("#token", "new")
        page.press("#token", "Enter")
        expect(final(page)).to_have_text(["one", "two"])
        expect(page.locator("#connection")).to_be_empty()
        expect(page.locator("#error")).to_be_empty()


def test_behind_a_tls_proxy(browser, strict, require, tmp_path):
    nginx = shutil.which("nginx", path=os.defpath + ":/usr/sbin")
    require(nginx and shutil.which("openssl"), "nginx and openssl")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    port = free_port()
    folders = "".join(
        f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; events {{}}
        http {{ access_log off; {folders} server {{
            listen 127.0.0.1:{port} ssl; ssl_certificate cert; ssl_certificate_key key;
            location /labels/ {{
                proxy_pass {strict.url}/; proxy_http_version 1.1; proxy_set_header Host $http_host;
                proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
        }} }} }}""")
    with started_process(nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr", port=port):
        page = browser.new_page(ignore_https_errors=True)
        page.goto(f"https://127.0.0.1:{port}/labels/")
        page.fill("#token", "sesame")
        page.press("#token", "Enter")
        page.fill("#input", "one two ")
        expect(final(page)).to_have_text(["one", "two"])
        page.close()


def test_in_firefox(server, require, tmp_path):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    require(firefox, "firefox")
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')
    port = free_port()
    flags = "--headless", "--no-remote", "--profile", tmp_path, f"--remote-debugging-port={port}"
    with (
        started_process(firefox, *flags, port=port),
        connect(f"ws://127.0.0.1:{port}/session", proxy=None) as link,
    ):

        def command(method, **params):  # WebDriver BiDi, as Playwright drives only its own Firefox
            reply = ask(link, {"id": 1, "method": method, "params": params})
            assert reply["type"] == "success", reply
            return reply["result"]

        def value(script):
            done = command("script.evaluate", expression=script, target=tab, awaitPromise=False)
            return done["result"].get("value")

        command("session.new", capabilities={})
        tab = {"context": command("browsingContext.create", type="tab")["context"]}
        command("browsingContext.navigate", url=server.url, wait="complete", **tab)
        until(lambda: value("jobs.children.length"))
        value("jobs.children[0].click()")
        until(lambda: "call [PHONE]" in value("redacted.textContent"))
        until(
            lambda: value("document.querySelector('#final .label')?.textContent") == "Nadia Brennan"
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started_process(*command, port):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            until(is_listening, 120)
            yield
        finally:
            process.terminate()
