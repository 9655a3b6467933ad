import pytest
from playwright.sync_api import expect
from ui.looking import MINE, visiting

from benchmarks.browser import chromium, serve
from harmony.weights import checkpoints

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def desktop(browser):
    """Shared, so that Gradio's scripts are fetched and compiled once."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """An offline app, with a user's model that has no light code."""
    folder = tmp_path_factory.mktemp("app")
    checkpoints.save(MINE, path := folder / "mine.safetensors")
    with serve("-m", "harmony", "app", "--model", path, HF_HUB_OFFLINE="1", HF_HOME=str(folder)) as (url, _):
        yield url


@pytest.fixture
def blank(desktop, address):
    with visiting(desktop, address) as visitor:
        yield visitor


@pytest.fixture
def app(blank, pair):
    """With a picture and its mask open."""
    blank.drop(*pair)
    return blank
