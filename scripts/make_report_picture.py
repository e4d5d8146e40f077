"""Make docs/report.png and docs/course.png: the first screens of the reports on the lecture and the example.

python scripts/make_report_picture.py
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from fqi_verify.auditing.builtin import audit
from fqi_verify.report.document import course_report

ROOT = Path(__file__).parent.parent
WIDTH, SCALE, COLOURS = 1120, 1.5, 64


def picture(html: str, target: Path) -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on the PATH.")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(
            viewport={"width": WIDTH, "height": 800}, device_scale_factor=SCALE, offline=True
        )
        page.set_content(html)
        height = page.evaluate("document.querySelector('nav').getBoundingClientRect().bottom") + 24
        shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
    Image.open(io.BytesIO(shot)).quantize(COLOURS, Image.Quantize.FASTOCTREE).save(target, optimize=True)


if __name__ == "__main__":
    picture(course_report(audit(ROOT / "examples/course"), "html"), ROOT / "docs/course.png")
    picture(course_report(audit(), "html"), ROOT / "docs/report.png")
