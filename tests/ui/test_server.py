"""The app's server, as many visitors meet it."""

import http.client
import io
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
import pytest
from gradio_client import Client, handle_file
from helpers import ROOT, pixels, saved
from ui.looking import CUP, PORTRAIT

from benchmarks.browser import serve
from harmony import Picture
from harmony.ui.cache import Cache
from harmony.ui.store import Expired, Store, sweep


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with (
        serve(TMPDIR=str(folder)) as (url, process),
        httpx.Client(base_url=url, headers={"x-harmony": "1"}, timeout=60) as client,
    ):
        yield client, process, folder
    assert not list(folder.glob("harmony-*"))  # nothing outlives the app


def opened(client, path, **options):
    return json.loads(client.post("/harmony/open", content=path.read_bytes(), **options).content)["id"]


@pytest.fixture
def document(server, pair):
    picture, mask = (opened(server[0], path) for path in pair)
    return {"picture": picture, "objects": [{"marks": [{"mask": mask}]}]}


def test_the_endpoints_give_the_apis_pixels(server, model, image, mask, pair, tmp_path):
    client = Client(str(server[0].base_url), verbose=False, download_files=tmp_path, analytics_enabled=False)
    masked, placed = [*map(handle_file, pair)], [*map(handle_file, (PORTRAIT, CUP))]
    assert np.array_equal(pixels(client.predict(*masked, api_name="/harmonize")), model.harmonize(image, mask))
    assert np.array_equal(pixels(client.predict(*placed, api_name="/compose")), model.compose(PORTRAIT, CUP))
    composed = client.predict(*placed, x=200, y=300, fit=0.3, flip=True, shadow=True, api_name="/compose")
    assert np.array_equal(pixels(composed), model.compose(PORTRAIT, CUP, (200, 300), flip=True, fit=0.3, shadow="auto"))
    with pytest.raises(Exception, match="no such model"):
        client.predict(*masked, model="checkpoints/default.safetensors", api_name="/harmonize")
    client.close()


def test_an_id_follows_from_the_file_and_its_browsers_secret(server, pair):
    ids = [opened(server[0], pair[0], headers={"x-harmony-secret": secret}) for secret in ("a", "a", "b", "", "")]
    assert ids[0] == ids[1] and len(set(ids)) == 4


def test_visitors_at_once_each_get_their_own_picture(server, mask, pair, tmp_path):
    def visit(number):
        path = saved(np.full((128, 192, 3), 30 * number, np.uint8), tmp_path / f"{number}.png")
        picture, region = opened(server[0], path), opened(server[0], pair[1])
        asked = {"document": {"picture": picture, "objects": [{"marks": [{"mask": region}]}]}}
        server[0].post("/harmony/preview", json=asked).raise_for_status()
        return set(pixels(io.BytesIO(server[0].post("/harmony/export", json=asked).content))[mask == 0].ravel())

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(visit, range(8))) == [{30 * number} for number in range(8)]


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server[1].pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_names_from_the_browser_reach_no_file(server, document, pair):
    for change, status in (
        ({"picture": str(pair[0])}, 400),
        ({"picture": "0" * 40}, 410),
        ({"model": "checkpoints/default.safetensors"}, 400),
        ({"objects": document["objects"] * 25}, 400),
    ):
        answer = server[0].post("/harmony/export", json={"document": document | change})
        assert answer.status_code == status and answer.json()["error"].endswith(".")


def test_no_url_leads_to_a_kept_picture_or_the_source(server, document):
    client, _, folder = server
    kept = list(folder.glob("harmony-*/private/*"))
    assert kept
    for url in (
        f"/gradio_api/file={kept[0]}",
        f"/gradio_api/file={ROOT / 'app.py'}",
        "/harmony/examples/%2e%2e/app.py",
    ):
        assert client.get(url).status_code in (403, 404)


def test_exports_and_refused_uploads_leave_no_file(server, document, model, image, mask):
    client, _, folder = server
    before = set(folder.glob("harmony-*/private/*"))
    assert np.array_equal(
        pixels(io.BytesIO(client.post("/harmony/export", json={"document": document}).content)),
        model.harmonize(image, mask),
    )
    error = client.post("/harmony/open", params={"name": "notes.txt"}, content=b"hello").json()["error"]
    assert error.startswith("notes.txt is damaged")
    assert set(folder.glob("harmony-*/private/*")) == before


def test_an_oversized_upload_is_refused_from_its_header(server):

    connection = http.client.HTTPConnection("127.0.0.1", server[0].base_url.port, timeout=30)
    connection.request("POST", "/harmony/open", headers={"x-harmony": "1", "content-length": str(2**30)})
    assert b"over the limit of 256 MB" in connection.getresponse().read()


def keep(store):
    (path := store.new_path()).write_bytes(bytes(100_000))
    return store.add(path, (1, 1), "")


def test_kept_pictures_are_bounded_in_bytes_and_age(tmp_path):
    store = Store(tmp_path, limit=200_000, age=1)
    first, second = keep(store), keep(store)
    store.hold([first])
    keep(store)
    with pytest.raises(Expired) as expired:
        store.hold([first, second])
    assert expired.value.keys == [second] and len(list(tmp_path.iterdir())) == 2
    del expired
    time.sleep(1.1)
    store.expire()
    assert not list(tmp_path.iterdir())


def test_what_is_made_from_them_is_made_once_and_weighed():
    cache, made = Cache(megabytes=3, age=60), []

    def kept(key, megabytes=1):
        picture = Picture(np.zeros((megabytes * 1024, 341, 3), np.uint8)).cropped(np.s_[:1, :1])
        return cache.kept(key, lambda: (made.append(key), time.sleep(0.02), picture))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(kept, "aaaa"))
    for key in "bacab":
        kept(key)
    assert kept("huge", 4) and "".join(made) == "abcbhuge"


def test_the_cache_is_bounded_in_bytes_and_age(tmp_path):
    for name, age in (("new", 0), ("older", 5), ("oldest", 10), ("stale", 700)):
        (tmp_path / name).write_bytes(b"" if name == "stale" else bytes(10))
        os.utime(tmp_path / name, (time.time() - age,) * 2)
    sweep(tmp_path, limit=25)
    assert {path.name for path in tmp_path.iterdir()} == {"new", "older"}
