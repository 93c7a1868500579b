"""The manual's links and paths lead somewhere, and so do the code's mentions of its pages."""
import re

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "Documentation").rglob("*.md"))]
FOLDERS = "base", "dwarf", "tracefs", "probe", "report", "session", "cli", "include", "tests"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        yield (page.parent / name).resolve() if name else page, anchor


def test_every_link_has_its_file_and_its_heading():
    found = [(page.name, target, anchor) for page in PAGES for target, anchor in links(page)]
    assert any(anchor for _, _, anchor in found)
    assert [(name, target, anchor) for name, target, anchor in found
            if not target.exists() or anchor and anchor not in anchors(target)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(PAGES[0])} == set()


def test_every_source_path_in_the_manual_exists():
    pattern = rf"`((?:{'|'.join(FOLDERS)})/[a-z0-9_./]*)[` ]"
    paths = {(page.name, path) for page in PAGES for path in re.findall(pattern, page.read_text())}
    assert len(paths) > 50
    assert {(name, path) for name, path in paths if not (ROOT / path).exists()} == set()


def test_every_page_that_the_code_mentions_exists():
    mentioned = set()
    for source in (path for folder in FOLDERS for glob in ("*.[ch]", "*.py") for path in (ROOT / folder).rglob(glob)):
        text = source.read_text(errors="replace")
        mentioned.update(re.findall(r"Documentation/([\w./-]+\.md)", text))
        mentioned.update(f"man/{name}.{section}.md" for name, section in re.findall(r"(lineprobe-\w+)\((\d)\)", text))
    assert "internals/architecture.md" in mentioned
    assert {name for name in mentioned if not (ROOT / "Documentation" / name).exists()} == set()
