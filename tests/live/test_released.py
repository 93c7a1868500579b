"""Files that were made with a release still open, whole."""
from harness import ROOT, build, lineprobe, script

FIRST = ROOT / "tests" / "released" / "0.1.0"

# From shop.c: item, size, count and unit price; then the total before and after the discount.
ORDERS = [("tea", "SMALL", 2, 250, 500, 500), ("coffee", "LARGE", 1, 300, 350, 350),
          ("tea", "MEDIUM", 12, 250, 3300, 2970), ("cocoa", "SMALL", 3, 280, 840, 840),
          ("coffee", "MEDIUM", 10, 300, 3250, 2925), ("tea", "LARGE", 1, 250, 300, 300)]


def test_a_capture_of_the_first_release():
    expected = []
    for item, size, count, unit_price, total, charged in ORDERS:
        order = {"item": item, "size": size, "count": count, "unit_price": unit_price}
        expected.append(("priced", {"order": order, "total": total}))
        expected.append(("charge__return", {"retval": charged, "item": item}))
    hits = script(FIRST / "shop.data")
    assert [(hit["event"], hit["fields"]) for hit in hits] == expected
    assert [(frame["sym"], frame["srcline"]) for frame in hits[0]["stack"][:2]] == [
        ("charge", "shop.c:19"), ("main", "shop.c:33")]
    assert "if (order->count >= 10)" in lineprobe("annotate", "-i", FIRST / "shop.data").stdout


def test_a_session_file_of_the_first_release():
    shop = f"shop={build(FIRST / 'shop.c', 'gcc -O0')}"
    assert '"cocoa"' in lineprobe("run", FIRST / "shop.probes", shop).stdout
    lineprobe("run", FIRST / "shop.probes", shop, "least=7", status=3)
