// The hits themselves, each with its values, and on request its whole stack.
import { data, eventNames, framesOf, groups, held, noun, placeOf, threadNames } from "data";
import { button, card, element, fill, keepingFocus, Pager, sortableHeading, text } from "dom";
import { fieldKey } from "filters";
import { choose, toggle } from "state";

/** @typedef {import("selection").Selection} Selection */

const MOST_COLUMNS = 8, CALLERS_IN_ROW = 3, DEEPEST_LISTED = 1000;

/** @param {number} hit */
function valuesOf(hit) {
  return data.events[held.event[hit]].fields.map((field) => ({ field, rank: field.column[held.ordinal[hit]] }))
    .filter(({ rank }) => rank >= 0).map(({ field, rank }) => ({ field, value: field.texts[rank] }));
}

/**
 * In the order of one field. Each probe's values have an order of their own, so the probes stay apart.
 * @param {Uint32Array} hits
 * @param {string} name
 * @param {number} direction
 */
function sortedBy(hits, name, direction) {
  const fields = data.events.map((event) => event.fields.find((field) => field.name === name));
  const keys = new Float64Array(hits.length), span = held.count + 1;
  hits.forEach((hit, at) => {
    const field = fields[held.event[hit]], rank = field?.column[held.ordinal[hit]] ?? -1;
    const hasValue = field && rank >= 0 && rank < field.available;
    const place = hasValue ? held.event[hit] * span + (direction > 0 ? rank : held.count - rank) : fields.length * span;
    keys[at] = place * span + hit;
  });
  return Uint32Array.from(keys.sort(), (key) => key % span);
}

/** @param {number} hit */
function details(hit) {
  const frames = framesOf(groups[held.group[hit]], DEEPEST_LISTED + 1);
  const values = valuesOf(hit).filter(({ field }) => !field.hasMembers).map(({ field, value }) => {
    const key = fieldKey(held.event[hit], field);
    return button(".chip", { key: `${hit} ${key}`, act: () => choose(key, `=${value}`) }, `${field.name}=${value}`);
  });
  const stack = frames.slice(0, DEEPEST_LISTED).map((frame, depth) => text("li",
    button(".link", { key: `${hit} ${depth}`, act: () => toggle("function", frame.name) }, frame.name),
    text("span.muted", ` ${placeOf(frame)}${frame.kind === "inline" ? " (inlined)" : ""}`)));
  return [text("div", values), text("ol.stack", stack, frames.length > DEEPEST_LISTED && text("li", "…"))];
}

/** @returns {import("dom").View} */
export function hitsView() {
  const { section, body, badge } = card("hits", "Hits"), pager = new Pager(50);
  const pane = text(".scroll"), footer = text("div");
  let order = { name: "", direction: 1 }, opened = -1;
  body.append(pane, footer);

  /**
   * @param {number} hit
   * @param {string[] | undefined} names the fields that have columns
   * @param {() => void} redraw
   */
  function rows(hit, names, redraw) {
    const thread = held.thread[hit], values = valuesOf(hit).filter(({ field }) => !field.isMember);
    const frames = framesOf(groups[held.group[hit]], CALLERS_IN_ROW + 2);
    const stack = frames.map((frame, depth) => (depth > CALLERS_IN_ROW ? "…" : frame.name)).join(" ← ");
    const cells = names?.map((name) => values.find(({ field }) => field.name === name)?.value ?? "") ??
      [values.map(({ field, value }) => `${field.name}=${value}`).join(" ")];
    const opener = element("button.link.opener", { "data-key": hit, "aria-expanded": hit === opened },
      `${(held.time[hit] / 1e9).toFixed(6)} s`);
    const row = text("tr.choosable", text("td.mono", opener),
      text("td.mono", data.threads[thread].comm, text("span.muted", ` ${threadNames[thread]}`)),
      text("td.mono", eventNames[held.event[hit]]),
      cells.map((cell) => text("td.mono.value", cell)), text("td.mono.muted", stack));
    row.onclick = () => {
      opened = hit === opened ? -1 : hit;
      keepingFocus(redraw);
    };
    return [row, hit === opened && text("tr.opened", element("td.mono", { colspan: cells.length + 4 }, details(hit)))];
  }

  /** @param {Selection} selection */
  function draw(selection) {
    const redraw = () => draw(selection), events = data.events.filter((_, index) => selection.events[index].hits);
    const fields = events.flatMap((event) => event.fields).filter((field) => !field.isMember);
    const all = [...new Set(fields.map((field) => field.name))];
    const names = all.length <= MOST_COLUMNS || events.length === 1 ? all : undefined;
    if (order.name && !names?.includes(order.name)) order = { name: "", direction: 1 };
    const inTime = order.direction > 0 ? selection.hits : selection.hits.slice().reverse();
    const hits = order.name ? sortedBy(selection.hits, order.name, order.direction) : inTime;

    /** @param {string} name */
    const heading = (name) => sortableHeading("", name || "Time", name === order.name ? order.direction : 0, () => {
      order = { name, direction: name === order.name ? -order.direction : name ? -1 : 1 };
      keepingFocus(redraw);
    });
    fill(pane, text("table.rows",
      text("thead.list", text("tr", heading(""), text("th", "Thread"), text("th", "Probe"),
        names?.map(heading) ?? text("th", "Values"), text("th", "Stack"))),
      text("tbody.list", [...hits.subarray(0, pager.limit)].flatMap((hit) => rows(hit, names, redraw)))));
    fill(footer, pager.footer(hits.length, selection.isWhole ? noun : `sampled ${noun}`, redraw));
  }

  /** @param {Selection} selection */
  function update(selection) {
    badge.hidden = selection.isWhole;
    pager.reset();
    draw(selection);
  }
  return { section, update };
}
