"""The manual's links to its own files and headings."""

import re

from manual import PAGES, ROOT


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_link_leads_somewhere_and_the_readme_has_one_to_every_page():
    from_readme = {ROOT / "README.md"}
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
            if page.name == "README.md":
                from_readme.add(target)
    assert from_readme.issuperset(PAGES)
