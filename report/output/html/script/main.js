// Puts the page together, and draws every view again whenever the address changes.
import { callersView } from "callers";
import { callsView } from "calls";
import { data, held } from "data";
import { button, element, keepingFocus, text } from "dom";
import { currentFilters } from "filters";
import { GraphView } from "graph";
import { hitsView } from "hits";
import { goToSection, showHelp, startKeyboard } from "keyboard";
import { Selection } from "selection";
import { sourceView } from "source";
import { onChange } from "state";
import { filterBar, probesView, totals } from "summary";
import { tableView } from "table";
import { timelineView } from "timeline";
import { refreshTip, startTooltip } from "tooltip";
import { valuesView } from "values";

const bar = filterBar(), graph = new GraphView();

/** Views that share a row stand side by side in a wide window. */
const rows = [
  data.calls?.length ? [callsView()] : [],
  [callersView(), graph],
  [...data.events.some((event) => event.fields.length) ? [valuesView()] : [], ...held.duration ? [timelineView()] : []],
  data.files.length ? [sourceView()] : [],
  [hitsView()],
  [tableView(), probesView()],
].filter((row) => row.length);
const views = rows.flat(), sections = views.map((view) => view.section);

function header() {
  const origins = data.captures.map((capture) => capture.name + (capture.host && ` from ${capture.host}`));
  const links = sections.map((section) =>
    button("", { key: section.id, act: () => goToSection(section) }, section.getAttribute("aria-label")));
  return element("header", { tabindex: -1 },
    text(".masthead", text("h1", "line", text("span", "probe")), text(".clip", origins.join(", ")),
      text("nav.list", links, button("", { key: "keys", act: showHelp }, "Keys ", text("kbd", "?")))),
    bar.section);
}

function draw() {
  const selection = new Selection(currentFilters());
  keepingFocus(() => {
    for (const view of [bar, ...views]) view.update(selection);
  });
  refreshTip();
}

document.title = `${data.captures.map((capture) => capture.name).join(", ")} – lineprobe`;
document.body.append(header(),
  text("main", totals(), rows.map((row) => text(".row", row.map((view) => view.section)))));
startTooltip();
startKeyboard(sections, graph.search);
onChange(draw);
draw();
