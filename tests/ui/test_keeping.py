"""Work is never lost: undo, a reload, an expired file, a restart, and a proxy in between."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
from playwright.sync_api import expect
from ui.looking import CUP, MEADOW, PORTRAIT, disagreement, got, names, screen, visiting

from benchmarks.browser import Visitor, free_port, serve


def test_one_history_covers_everything(blank):
    def slide():
        box = blank.slider("Warmth").bounding_box()
        blank.trace(*((box["x"] + share * box["width"], box["y"] + 12) for share in (0.5, 0.7, 0.9)))

    steps = [
        lambda: blank.press("Launch pad"),
        lambda: blank.open("picture", PORTRAIT),
        lambda: blank.drop(CUP),
        lambda: blank.pull("box.middle", 60, -60),
        slide,
        lambda: (blank.press("Remove"), blank.drag((0.1, 0.1), (0.15, 0.1))),
    ]
    states = [(step(), got(blank))[1] for step in steps]
    assert len({state.tobytes() for state in states}) == len(steps)
    for state in states[-2::-1]:
        blank.press("Undo")
        assert np.array_equal(got(blank), state)
    blank.press("Undo")
    expect(blank.button("Undo")).to_be_disabled()
    expect(blank.button("Meadow")).to_be_visible()
    for _ in steps:
        blank.page.keyboard.press("Control+Shift+z")
    assert np.array_equal(got(blank), states[-1])


def test_a_reload_and_a_new_tab_find_the_work_until_it_is_deleted(app, desktop, address):
    plain = got(app)
    app.set("Exposure", 2)
    result = got(app)
    other = Visitor(desktop.new_page(), address)
    assert np.array_equal(got(other), result)
    other.open("picture", PORTRAIT)
    other.page.close()
    app.page.reload()
    app.settle()
    assert np.array_equal(got(app), result)
    app.press("Undo")
    assert np.array_equal(got(app), plain)
    app.press("Help")
    app.page.once("dialog", lambda dialog: dialog.accept())
    with app.page.expect_navigation():
        app.button("Delete my work from this browser").click()
    app.settle()
    assert names(app) == []


def test_an_expired_file_is_sent_again_or_else_named(app, model, image, mask):
    sent, gone = [], {"error": "Gone.", "missing": [app.look("workspace.item.marks[0].mask")]}
    app.page.on("request", lambda asked: "/open?" in asked.url and sent.append(asked.url))
    app.page.route("**/harmony/preview*", lambda route: route.fulfill(status=410, json=gone), times=1)
    app.set("Strength", 0.5)
    assert len(sent) == 1 and "mask.png" in sent[0]
    expect(app.message).to_be_hidden()
    assert np.array_equal(got(app), model.harmonize(image, mask, 0.5))
    app.page.route("**/harmony/preview*", lambda route: route.fulfill(status=410, json=gone))
    app.set("Strength", 0.7)
    expect(app.message).to_contain_text("mask.png")
    assert len(sent) <= 4


def test_the_work_goes_on_by_itself_after_a_restart(desktop):
    port = str(free_port())
    with serve(GRADIO_SERVER_PORT=port) as (url, server), visiting(desktop, url) as app:
        app.drop(MEADOW, CUP)
        app.open("source", PORTRAIT)
        app.press("Remove")
        app.drag((0.2, 0.2), (0.25, 0.2))
        app.set("Exposure", -2)
        result = got(app)
        app.set("Exposure", 2)
        server.terminate()
        server.wait(30)
        app.button("Undo").click()
        expect(app.message).to_contain_text("cannot be reached")
        with serve(GRADIO_SERVER_PORT=port):
            expect(app.message).to_be_hidden(timeout=120_000)
            assert disagreement(screen(app), result) < 1
            assert np.array_equal(got(app), result)


def test_behind_a_proxys_sub_path(desktop, model, pair, image, mask):
    class Proxy(BaseHTTPRequestHandler):
        def relay(self):
            if not self.path.startswith("/sub/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = dict(self.headers) | {"Accept-Encoding": "identity"}
            answer = client.request(self.command, url + self.path.removeprefix("/sub"), content=body, headers=headers)
            self.send_response(answer.status_code)
            self.send_header("content-type", answer.headers.get("content-type", ""))
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = relay

        def log_message(self, *_):
            pass

    with (
        serve(GRADIO_ROOT_PATH="/sub") as (url, _),
        httpx.Client(timeout=60) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        with visiting(desktop, f"http://127.0.0.1:{proxy.server_port}/sub/") as app:
            app.press("Bear")
            assert names(app) == ["Bear", "Whole picture"]
            app.open("picture", *pair)
            assert np.array_equal(got(app), model.harmonize(image, mask))
        proxy.shutdown()
