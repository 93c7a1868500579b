// The totals, the probes, and the bar that shows the filters.
import { data, eventNames, hasSeveralEvents, held, noun, total } from "data";
import { button, card, element, fill, Pager, text } from "dom";
import { VIEW_KEYS } from "filters";
import { count, duration, percent, plural } from "format";
import { choose, go, has, settings, toggle } from "state";

/** @typedef {import("selection").Selection} Selection */

/** @param {import("data").Probe} event */
const unavailableIn = (event) => event.fields.reduce((sum, field) => sum + (field.isMember ? 0 : field.unavailable), 0);

export const clearFilters = () => go(settings().filter(([key]) => VIEW_KEYS.includes(key)));

/** @returns {import("dom").View} */
export function filterBar() {
  const section = element("div", { id: "filters" });
  const status = element("strong", { role: "status" }), chips = text(".chips");
  section.append(status, chips);

  /** @param {import("filters").Filter} filter */
  const chip = ({ key, value, label }) => button(".filter", {
    key: "filter", title: `Remove this filter: ${label}`, act: () => toggle(key, value),
  }, text("span.clip", label));

  /** @param {Selection} selection */
  function update({ filters, hits, total: passing, hasExactEvents }) {
    status.textContent = `${filters.length ? `${count(passing, hasExactEvents)} of` : "All"} ${plural(total, noun)}`;
    fill(chips, !hasExactEvents && text("span.badge", `from ${plural(hits.length, `sampled ${noun}`)}`),
      filters.map(chip),
      filters.length > 1 && button(".link", { key: "clear", act: clearFilters }, "Clear all"),
      !filters.length && text("span.muted", "Choose a value, a frame, a thread or a stretch of time to filter."));
  }
  return { section, update };
}

function warnings() {
  const observed = data.observed ?? 1;
  return [
    ...data.captures.map((capture) => capture.damaged &&
      `${capture.name} is damaged or cut short. This is the part that could be read.`),
    observed < 1 && `The probes were in place for ${percent(observed, 1)} of the time. The counts are of that part.`,
    data.isSample && `This page holds a sample: ${count(held.count)} of ${plural(total, noun)}. Figures with ≈ or ≥ ` +
      "come from it, and the others are exact. For a page with every hit, narrow the report with --time or --tid.",
  ].map((warning) => warning && text("p.warning", warning));
}

/** Of the whole report, whatever the filters. */
export function totals() {
  /**
   * @param {string} label
   * @param {string} value
   */
  const tile = (label, value, isBad = false) =>
    text(isBad ? ".tile.bad" : ".tile", text("span", label), text("b", value));
  const cut = data.events.reduce((sum, event) => sum + event.cutStacks, 0);
  return element("div", { id: "totals" }, text(".tiles",
    tile("Hits kept", count(data.kept)),
    tile("Hits lost", count(data.lost), data.lost > 0),
    data.hits < data.kept && tile("Left by the command's filters", count(data.hits)),
    tile("Unavailable values", count(data.events.reduce((sum, event) => sum + unavailableIn(event), 0))),
    cut && tile("Stacks cut short", count(cut)),
    tile("Threads", count(data.threadCount)),
    tile("Duration", (data.isSample ? "≈" : "") + duration(held.duration))), warnings());
}

/** @returns {import("dom").View} */
export function probesView() {
  const { section, body, badge } = card("probes", "Probes"), pager = new Pager(8);
  const busiest = [...data.events.keys()].sort((a, b) => data.events[b].hits - data.events[a].hits);

  /**
   * @param {number} index
   * @param {Selection} selection
   */
  function row(index, { events, hasExactEvents, filters }) {
    const event = data.events[index], name = eventNames[index];
    const options = { key: name, title: event.spec, isOn: has("probe", name), act: () => choose("probe", name) };
    return text("tr",
      text("td.mono", hasSeveralEvents ? button(".link", options, name) : name,
        event.exact === false && text(".muted", "hits may differ from the line's executions"),
        event.spec !== name && text(".muted.spec", event.spec)),
      element("td.number.share", { "--share": percent(events[index].hits, event.hits) },
        count(events[index].hits, hasExactEvents),
        filters.length > 0 && text("span.muted", ` of ${count(event.hits)}`)),
      text(event.lost ? "td.number.bad" : "td.number", count(event.lost)));
  }

  /** @param {Selection} selection */
  function update(selection) {
    const { events } = selection;
    const shown = [...busiest].sort((a, b) => Math.sign(events[b].hits) - Math.sign(events[a].hits));
    badge.hidden = selection.hasExactEvents;
    fill(body, text(".scroll", text("table.rows",
      text("thead", text("tr", text("th", "Name and spec"), text("th.number", "Hits"), text("th.number", "Lost"))),
      text("tbody.list", shown.slice(0, pager.limit).map((index) => row(index, selection))))),
    pager.footer(shown.length, "probe", () => update(selection)));
  }
  return { section, update };
}
