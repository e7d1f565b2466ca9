"""From saving the reference config until Chromium has painted the new page."""

import re
import subprocess
import sys
import time
from pathlib import Path
from shutil import which
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = (ROOT / "derive/examples/reference.yaml").read_text(encoding="utf-8")
SAVES = 20
WATCH = """number => { window.painted = new Promise(done => {
  const field = document.querySelector('[name="W1[1,1]"]');
  new MutationObserver(() => field.dataset.saved === number && document.fonts.ready.then(
    () => requestAnimationFrame(() => setTimeout(() => done(Date.now()))))
  ).observe(field, {attributes: true});
}) }"""


def timings(config: Path, url: str) -> list[float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=which("chromium")).new_page()
        with page.expect_response("**/page"):
            page.goto(f"{url}#backward")
        found = []
        for save in range(SAVES):
            # The first weight changes nearly every number, and no value comes twice.
            number = f"0.{311 + 10 * save}"
            page.evaluate(WATCH, number)
            time.sleep(0.3)
            start = time.time()
            config.write_text(re.sub(r"(?<=\[\[)0\.5", number, REFERENCE, count=1), encoding="utf-8")
            found.append(page.evaluate("painted") - 1000 * start)
        return found


def seconds_to_paint():
    with TemporaryDirectory() as folder:
        config = Path(folder, "handbook.yaml")
        config.write_text(REFERENCE, encoding="utf-8")
        command = [sys.executable, "-m", "derive", "serve", config]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
            try:
                times = timings(config, re.search(r"http\S+", server.stdout.readline())[0])
            finally:
                server.terminate()
    return median(times) / 1000
