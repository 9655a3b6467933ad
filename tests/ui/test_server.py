"""The app's server, as many visitors meet it."""

import http.client
import io
import os
import time

import httpx
import numpy as np
import psutil
import pytest
from gradio_client import Client, handle_file
from helpers import ROOT, pixels

from benchmarks.browser import serve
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


@pytest.fixture
def document(server, pair):
    picture = server[0].post("/harmony/open", content=pair[0].read_bytes()).json()["id"]
    mask = server[0].post("/harmony/open", params={"mask_for": picture}, content=pair[1].read_bytes()).json()["id"]
    return {"tab": "harmonize", "picture": picture, "marks": [{"mask": mask}]}


def test_the_endpoint_gives_the_apis_pixels(server, model, image, mask, pair, tmp_path):
    client = Client(str(server[0].base_url), verbose=False, download_files=tmp_path, analytics_enabled=False)
    assert np.array_equal(
        pixels(client.predict(*map(handle_file, pair), api_name="/harmonize")), model.harmonize(image, mask)
    )
    with pytest.raises(Exception, match="no such model"):
        client.predict(*map(handle_file, pair), model="checkpoints/default.safetensors", api_name="/harmonize")
    client.close()


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server[1].pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_names_from_the_browser_reach_no_file(server, document, pair):
    for change, status in (
        ({"picture": str(pair[0])[-64:]}, 410),
        ({"model": "checkpoints/default.safetensors"}, 400),
        ({"format": "x"}, 400),
    ):
        answer = server[0].post("/harmony/export", json=document | change)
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
        pixels(io.BytesIO(client.post("/harmony/export", json=document).content)), model.harmonize(image, mask)
    )
    error = client.post("/harmony/open", params={"name": "notes.txt"}, content=b"hello").json()["error"]
    assert error.startswith("notes.txt is damaged")
    assert set(folder.glob("harmony-*/private/*")) == before


def test_an_oversized_upload_is_refused_from_its_header(server):

    connection = http.client.HTTPConnection("127.0.0.1", server[0].base_url.port, timeout=30)
    connection.request("POST", "/harmony/open", headers={"x-harmony": "1", "content-length": str(2**30)})
    assert b"over the limit of 256 MB" in connection.getresponse().read()


def keep(store, source):
    (path := store.new_path()).write_bytes(source.read_bytes())
    return store.add(path, is_mask=False)[0]


def test_kept_pictures_are_bounded_in_bytes_and_age(pair, tmp_path):
    (folder := tmp_path / "store").mkdir()
    store = Store(folder, limit=2 * (pair[0].stat().st_size + 4 * 192 * 128), age=1)
    first, second = keep(store, pair[0]), keep(store, pair[0])
    store.get(first)
    keep(store, pair[0])
    with pytest.raises(Expired, match="expired"):
        store.get(second)
    assert len(list(folder.iterdir())) == 2
    time.sleep(1.1)
    store.expire()
    assert not list(folder.iterdir())


def test_the_cache_is_bounded_in_bytes_and_age(tmp_path):
    for name, age in (("new", 0), ("older", 5), ("oldest", 10), ("stale", 700)):
        (tmp_path / name).write_bytes(b"" if name == "stale" else bytes(10))
        os.utime(tmp_path / name, (time.time() - age,) * 2)
    sweep(tmp_path, limit=25)
    assert {path.name for path in tmp_path.iterdir()} == {"new", "older"}
