"""What the tests of the HTML report share: making a page, and reading its figures."""
from reporting import report_text


def make_page(capture, *flags):
    page = capture.with_name(f"{capture.name}.html")
    report_text(capture, "--format", "html", "-o", page, *flags)
    return page.as_uri()


def number(text):
    """An exact figure: an estimate has a mark, and fails here."""
    return int(text.replace(",", "") or 0)


def passing(browser):
    """How many hits pass the filters."""
    return number(browser.texts("#filters strong")[0].removeprefix("All ").split()[0])


def ranking(browser, selector):
    return {name: number(hits) for name, hits, *_ in browser.cells(f"{selector} .ranked")}


def values(browser, field):
    return ranking(browser, f"[data-field='{field}']")


def frames(browser):
    """The percentage of the graph's width that each name has, at its widest."""
    return dict(sorted(browser.each(
        ".frame", "[it.textContent, Math.round(100 * it.offsetWidth / it.parentNode.offsetWidth)]")))


def assert_table_is(browser, event):
    """Compares the page's table, which has one sort key and children, with an event of `report --format json`."""
    shown = {name: (number(hits), share, number(own)) for hits, share, own, _, name in browser.cells("#table tbody tr")}
    assert shown and shown == {
        str(*row["keys"].values()): (row["children_samples"], f"{row['children']:.2f}%", row["samples"])
        for row in event["rows"]}
