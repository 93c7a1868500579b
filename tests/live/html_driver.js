// Uses a report as a reader would, and writes what it saw into the page for test_html.py.
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const rows = (selector) => all(selector).map((row) => [...row.cells].map((cell) => cell.textContent));
  const named = (selector, name) => all(selector).find((node) => node.textContent === name);
  const widths = () => Object.fromEntries(all(".frame").map((frame) =>
    [frame.textContent, Math.round((100 * frame.offsetWidth) / frame.parentNode.offsetWidth)]));
  const isPainted = (canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  const type = (selector, value) => {
    Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event("input"));
  };
  const seen = {
    tiles: Object.fromEntries(all(".tile").map((tile) => [...tile.children].map((part) => part.textContent))),
    tags: [...new Set(all("body *").map((node) => node.localName))],
    scripts: document.scripts.length,
    fetched: performance.getEntriesByType("resource").length,
    text: document.querySelector("main").textContent,
    rows: rows("#table tbody tr"),
    frames: widths(),
    source: rows("#source tr.hot"),
    values: texts("#source tr.values div"),
    charts: texts(".chart"),
    bars: all(".histogram div").map((bar) => bar.tip()),
    tracks: all("#timeline canvas").map((canvas) => [canvas.previousSibling.textContent, isPainted(canvas)]),
  };

  named("#table th", "grams")?.click();
  seen.ascending = rows("#table tbody tr");
  named("#table th", "grams")?.click();
  seen.descending = rows("#table tbody tr");
  type("#table input", "right");
  seen.filtered = rows("#table tbody tr");

  type("#flame input", "CLIMB");
  seen.found = [texts(".frame.found"), document.querySelector("#flame .heading").textContent];
  named(".frame", "right")?.click();
  seen.zoomed = widths();
  named("#flame button", "Reset zoom").click();
  seen.reset = widths();

  document.documentElement.textContent = JSON.stringify(seen);
});
