"""Draw the installed app's icons from `icon.svg`. Run `python -m scripts.icons`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.browser import launch

STATIC = Path(__file__).parents[1] / "approvals_ui/static"
# A phone cuts this one to a shape of its own, which may leave only the middle four fifths.
SQUARE = "background: #1f5c4d; padding: 10%"
ICONS = {"icon-192.png": (192, ""), "icon-512.png": (512, ""), "icon-square.png": (512, SQUARE)}


def main() -> None:
    drawing = (STATIC / "icon.svg").read_text()
    with sync_playwright() as playwright:
        for name, (size, style) in ICONS.items():
            page = launch(playwright).new_page(viewport={"width": size, "height": size})
            page.set_content(f'<body style="margin: 0; {style}">{drawing}')
            page.screenshot(path=STATIC / name, omit_background=True)


if __name__ == "__main__":
    main()
