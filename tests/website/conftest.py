"""One build, one site with its real model server, and one browser, for all of the site's tests."""

import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright

from website.running import TOKEN, environment, running

OLDEST_NODE = (22, 23, 4)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    """A copy of the site, installed from its lock file, and built while a token is set."""
    version = subprocess.check_output(["node", "--version"], text=True) if shutil.which("node") else ""
    if tuple(map(int, re.findall(r"\d+", version))) < OLDEST_NODE or not shutil.which("npm"):
        pytest.skip("needs Node.js 22.23.4 or later on the PATH: see scripts/node_folder.sh")
    folder = tmp_path_factory.mktemp("clone") / "DiacriticS_Website"
    left_out = shutil.ignore_patterns("node_modules", "dist", ".astro", ".env")
    shutil.copytree(ROOT / folder.name, folder, ignore=left_out)
    shutil.copytree(ROOT / "Reports", folder.parent / "Reports")

    install = subprocess.run(["npm", "ci", "--prefer-offline"], cwd=folder, capture_output=True, text=True, check=False)
    if install.returncode and re.search("ENOTFOUND|EAI_AGAIN|ECONNREFUSED", install.stderr):
        pytest.skip("needs the npm registry")
    assert not install.returncode, install.stderr
    variables = environment(DIACRITICS_GPU_TOKEN=TOKEN, PUBLIC_SITE_URL="https://site.example")
    subprocess.run(["npm", "run", "build"], cwd=folder, env=variables, check=True)
    return folder


@pytest.fixture(scope="package")
def site(built):
    with running(built, "npm", "start") as (url, _):
        yield url


@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, site):
    """A page that fails its test if it raises an error, breaks its security policy or asks another origin."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(base_url=site, permissions=permissions, reduced_motion="reduce") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(site + "/") or faults.append(request.url))
        yield page
        assert not faults


@pytest.fixture
def violations(built, page):
    """What axe finds wrong with the page as it now is."""

    def check():
        page.evaluate((built / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8"))
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        return [(rule["id"], node["html"], node["failureSummary"]) for rule in found for node in rule["nodes"]]

    return check
