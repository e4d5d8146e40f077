"""Make docs/report.png, the first screen of the report on the lecture.

    python scripts/make_report_picture.py [REPORT.html]

Without a report, it runs the audit first.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from fqi_verify.auditing.builtin import audit
from fqi_verify.report.document import course_report

TARGET = Path(__file__).parent.parent / "docs/report.png"
WIDTH, SCALE, COLOURS = 1120, 1.5, 64


def main(arguments: list[str]) -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on the PATH.")
    html = Path(arguments[0]).read_text(encoding="utf-8") if arguments else course_report(audit(), "html")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(
            viewport={"width": WIDTH, "height": 800}, device_scale_factor=SCALE, offline=True
        )
        page.set_content(html)
        height = page.evaluate("document.querySelector('nav').getBoundingClientRect().bottom") + 24
        shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
    Image.open(io.BytesIO(shot)).quantize(COLOURS, Image.Quantize.FASTOCTREE).save(TARGET, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:])
