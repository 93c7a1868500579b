// The rows of `report -s`, counted over the hits that pass the filters.
import { data, eventNames, groups, noun } from "data";
import { button, card, element, fill, keepingFocus, menu, Pager, sortableHeading, text, textBox } from "dom";
import { rowName } from "filters";
import { contains, count, percent, plural } from "format";
import { choose, has } from "state";

/** @typedef {import("selection").Selection} Selection */
/** @typedef {{index: number, hits: number, period: number, allHits: number, allPeriod: number}} Row */
/** @typedef {{name: string, isFigure: boolean, order: (row: Row) => number, cell: (row: Row) => HTMLElement}} Column */

/**
 * @param {number} event
 * @param {Selection} selection
 */
function countRows(event, { groupHits, groupPeriods }) {
  /** @type {Row[]} */
  const rows = data.events[event].rows.map((_, index) => ({ index, hits: 0, period: 0, allHits: 0, allPeriod: 0 }));
  groups.forEach((group, index) => {
    if (group.event !== event || !groupHits[index]) return;
    for (const entry of group.rows) {
      const row = rows[entry >> 1], isOwn = entry % 2 === 0;
      row.allHits += groupHits[index];
      row.allPeriod += groupPeriods[index];
      row.hits += isOwn ? groupHits[index] : 0;
      row.period += isOwn ? groupPeriods[index] : 0;
    }
  });
  const counted = rows.filter((row) => row.allHits);
  if (data.events[event].isInKeyOrder) return counted;
  return counted.sort((a, b) => b.allPeriod - a.allPeriod || b.period - a.period);
}

/**
 * @param {number} event
 * @param {Selection} selection
 * @returns {Column[]}
 */
function columnsOf(event, { events, hasExactGroups }) {
  const probe = data.events[event], whole = events[event].period;

  /**
   * @param {string[]} names
   * @param {"hits" | "allHits"} hits
   * @param {"period" | "allPeriod"} period
   * @returns {Column[]}
   */
  const figures = (names, hits, period) => [{
    name: names[0],
    isFigure: true,
    order: (row) => row[hits],
    cell: (row) => text("td.number", row[hits] && count(row[hits], hasExactGroups)),
  }, {
    name: names[1],
    isFigure: true,
    order: (row) => row[period],
    cell: (row) => element("td.number.share", { "--share": percent(row[period], whole) },
      row[hits] && percent(row[period], whole, hasExactGroups)),
  }];

  return [
    ...figures(["Hits", "Share"], "allHits", "allPeriod"),
    ...probe.hasChildren ? figures(["Own hits", "Own share"], "hits", "period") : [],
    ...probe.columns.map((name, at) => /** @type {Column} */ ({
      name,
      isFigure: false,
      order: (row) => probe.rows[row.index][at][1],
      cell: (row) => text("td.mono.name", probe.rows[row.index][at][0]),
    })),
  ];
}

/**
 * @param {number} event
 * @param {Row} row
 * @param {Column[]} columns
 */
function tableRow(event, row, columns) {
  const name = rowName(event, row.index), cells = columns.map((column) => column.cell(row));
  const made = text("tr.choosable", cells), last = cells[cells.length - 1];
  // The button's click reaches the row.
  fill(last, button(".link", { key: name, isOn: has("row", name), act() {} }, last.textContent));
  made.onclick = () => choose("row", name);
  return made;
}

/** @returns {import("dom").View} */
export function tableView() {
  const chooser = text("span"), search = textBox("rows", "Search rows"), pager = new Pager(100);
  const { section, body, badge } = card("table", "Table", chooser, search);
  let wanted = -1, order = { name: "", direction: 0 };

  /** @param {Selection} selection */
  function update(selection) {
    const redraw = () => keepingFocus(() => update(selection));
    const events = [...data.events.keys()].filter((index) => selection.events[index].hits);
    const event = events.includes(wanted) ? wanted : events[0];
    badge.hidden = selection.hasExactGroups;
    search.oninput = redraw;
    fill(chooser, menu("Probe", events.map((index) => eventNames[index]), events.indexOf(event), (chosen) => {
      wanted = events[chosen];
      redraw();
    }));
    if (!events.length) {
      fill(body, text("p.note", "No hit passes the filters."));
      return;
    }

    const probe = data.events[event], columns = columnsOf(event, selection);
    const rows = countRows(event, selection)
      .filter((row) => !search.value || probe.rows[row.index].some(([cell]) => contains(cell, search.value)));
    const sorted = columns.find((column) => column.name === order.name);
    if (sorted) rows.sort((a, b) => order.direction * (sorted.order(a) - sorted.order(b)));

    /** @param {Column} column */
    const heading = ({ name, isFigure }) =>
      sortableHeading(isFigure ? ".number" : "", name, name === order.name ? order.direction : 0, () => {
        order = { name, direction: name === order.name ? -order.direction : isFigure ? -1 : 1 };
        redraw();
      });
    const { hits, period } = selection.events[event];
    fill(body,
      text("p.note", `Shares are of the ${plural(hits, noun, selection.hasExactEvents)} of ${eventNames[event]} shown`,
        hits === period ? ". " : ", by their periods. ",
        probe.hasChildren && "A function has the hits of all that it calls; its own are those that stopped in it."),
      text(".scroll", text("table.rows", text("thead.list", text("tr", columns.map(heading))),
        text("tbody.list", rows.slice(0, pager.limit).map((row) => tableRow(event, row, columns))))),
      pager.footer(rows.length, "row", () => update(selection)));
  }
  return { section, update };
}
