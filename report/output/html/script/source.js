// The source, with each probe's own count on each line, and the values seen there.
import { data, eventNames, framesOf, groups, hasSeveralEvents, held, noun } from "data";
import { button, card, element, fill, menu, text } from "dom";
import { fieldKey } from "filters";
import { count, plural } from "format";
import { commonest } from "selection";
import { change, choose, has, setting, toggle } from "state";

/** @typedef {import("selection").Selection} Selection */

/**
 * @typedef {object} Count one probe's on one line
 * @property {number} own the hits on the line
 * @property {number} inCalls the hits in the calls that the line made
 * @property {number} lastGroup
 * @property {number[]} held the held hits on the line
 */

/** @typedef {{functionName: string, counts: Map<number, Count>}} Line */

const MOST_COLUMNS = 4, LISTED_VALUES = 4;

/**
 * By file and line. Recursion brings a stack to a line several times, and counts once.
 * @param {Selection} selection
 */
function countLines({ groupHits, hits }) {
  /** @type {Map<number, Line>[]} */
  const files = data.files.map(() => new Map());
  /** @type {(Count | undefined)[]} */
  const ownCounts = groups.map(() => undefined);
  groups.forEach((group, index) => {
    if (!groupHits[index]) return;
    framesOf(group).forEach(({ file, line: number, name }, depth) => {
      if (file === undefined || number === undefined) return;
      const line = files[file].get(number) ?? { functionName: name, counts: new Map() };
      const counted = line.counts.get(group.event) ?? { own: 0, inCalls: 0, lastGroup: -1, held: [] };
      if (counted.lastGroup === index) return;
      if (counted.lastGroup < 0) files[file].set(number, line).get(number)?.counts.set(group.event, counted);
      counted.lastGroup = index;
      counted[depth ? "inCalls" : "own"] += groupHits[index];
      if (!depth) ownCounts[index] = counted;
    });
  });
  for (let at = 0; at < hits.length; at++) ownCounts[held.group[hits[at]]]?.held.push(hits[at]);
  return files;
}

/**
 * @param {Line} line
 * @param {"own" | "inCalls"} figure
 */
const largest = (line, figure) => [...line.counts.values()].reduce((most, each) => Math.max(most, each[figure]), 0);

/**
 * @param {Map<number, Line>} lines
 * @param {"own" | "inCalls"} figure
 */
const hottest = (lines, figure) => [...lines.values()].reduce((most, line) => Math.max(most, largest(line, figure)), 0);

/**
 * @param {number} event
 * @param {Count} counted
 * @param {Selection} selection
 */
function valueChips(event, counted, selection) {
  return data.events[event].fields.filter((field) => counted.own && !field.hasMembers).map((field) => {
    const key = fieldKey(event, field), { counts, figure } = selection.summary(field, counted.held);
    const { ranks, distinct } = commonest(counts, counts.length, LISTED_VALUES);
    const chips = ranks.map((rank) => button(".chip", {
      key: `${key} ${rank}`, title: field.texts[rank], act: () => choose(key, `=${field.texts[rank]}`),
    }, text("span.clip", field.texts[rank]), text("span.muted", ` ×${figure(rank)}`.replace(/×(?=\D)/, ""))));
    return distinct > 0 &&
      text("div", text("b", hasSeveralEvents ? key : field.name), chips, distinct > ranks.length && " …");
  });
}

/**
 * A column for each probe. Where the probes are many, one column, which names them.
 * @param {Map<number, Line>} lines
 * @param {boolean} isExact
 */
function countColumns(lines, isExact) {
  const events = [...new Set([...lines.values()].flatMap((line) => [...line.counts.keys()]))].sort((a, b) => a - b);
  const isShared = events.length > MOST_COLUMNS;
  const top = { own: hottest(lines, "own"), inCalls: hottest(lines, "inCalls") };

  /**
   * @param {Line | undefined} line
   * @param {number} event
   */
  const figures = (line, event) => /** @type {const} */ (["own", "inCalls"]).map((figure) => {
    const hits = line?.counts.get(event)?.[figure], where = figure === "own" ? "on this line" : "in calls made here";
    return hits && element(`.heat.${figure}`, {
      title: `${plural(hits, noun, isExact)} of ${eventNames[event]} ${where}`,
      "--level": 0.2 + (0.8 * hits) / top[figure],
    }, isShared && text("span.muted", `${eventNames[event]} `), count(hits, isExact));
  });

  return {
    headings: isShared ? ["Hits"] : events.map((event) => eventNames[event]),
    /** @param {Line | undefined} line */
    cells: (line) => (isShared ? [[...line?.counts.keys() ?? []]] : events.map((event) => [event]))
      .map((some) => text("td.number", some.flatMap((event) => figures(line, event)))),
  };
}

/**
 * @param {import("data").SourceFile} file
 * @param {Map<number, Line>} lines
 * @param {Selection} selection
 */
function listing(file, lines, selection) {
  const code = new Map(file.lines), { headings, cells } = countColumns(lines, selection.hasExactGroups);
  const numbers = [...new Set([...code.keys(), ...lines.keys()])].sort((a, b) => a - b);
  const figure = hottest(lines, "own") ? "own" : "inCalls", most = hottest(lines, figure);
  const hottestNumber = [...lines].find(([, line]) => largest(line, figure) === most)?.[0];
  const indent = () => element("td", { colspan: headings.length + 1 });
  const rows = numbers.flatMap((number, at) => {
    const line = lines.get(number), place = `${file.name}:${number}`;
    const options = { key: place, title: `Keep the stacks through ${place}`, isOn: has("line", place) };
    const chips = [...line?.counts ?? []].flatMap(([event, counted]) => valueChips(event, counted, selection));
    const link = line && button(number === hottestNumber ? ".link.first-stop" : ".link",
      { ...options, act: () => toggle("line", place) }, `${number}`);
    return [
      file.found && at && number > numbers[at - 1] + 1 && text("tr.gap", indent(), text("td", "⋯")),
      text(line ? "tr.hot" : "tr", cells(line),
        text("td.number.muted", link ?? `${number}`),
        code.has(number) ? text("td.code", code.get(number)) : text("td.code.muted", `in ${line?.functionName}`)),
      chips.some(Boolean) && text("tr.values", indent(), text("td", chips)),
    ];
  });
  return text("table.source",
    text("thead", text("tr", [...headings, "Line"].map((name) => text("th.number", name)), text("th"))),
    text("tbody.list", rows));
}

/**
 * @param {import("data").SourceFile} file
 * @param {Map<number, Line>} lines
 */
function fileNotes(file, lines) {
  const inexact = [...lines].filter(([, { counts }]) =>
    [...counts].some(([event, { own }]) => own && data.events[event].exact === false)).map(([number]) => number);
  return [
    !file.found && text("p.warning", text("code", file.path), " was not found, so its lines have no text here. ",
      "Make the report again with ", text("code", "--source DIR"), " or ", text("code", "--source OLD=NEW"),
      ", or run ", text("code", "lineprobe pack"), " where the source is."),
    file.newer && text("p.warning", "This file is newer than the binary, so its lines may have moved."),
    inexact.length && text("p.note", `Hits may differ from executions on these lines: ${inexact.join(", ")}.`),
  ];
}

/** @returns {import("dom").View} */
export function sourceView() {
  const chooser = text("span"), notes = text("div"), pane = text(".scroll");
  const legend = [["own", "hits on the line"], ["inCalls", "in its calls"]]
    .map(([figure, words]) => text("span.legend", text(`i.heat.${figure}`), words));
  const { section, body, badge } = card("source", "Source", legend, chooser);
  let shownFile = -1;
  body.append(notes, pane);

  /** @param {Selection} selection */
  function update(selection) {
    const files = countLines(selection);
    const ranked = files.map((lines, index) => ({
      index, own: hottest(lines, "own"), inCalls: hottest(lines, "inCalls"), found: Number(data.files[index].found),
    })).filter(({ own, inCalls }) => own || inCalls).sort((a, b) =>
      Math.sign(b.own) - Math.sign(a.own) || b.found - a.found || b.own - a.own || b.inCalls - a.inCalls);
    const names = ranked.map(({ index }) => data.files[index].name);
    const chosen = Math.max(0, names.indexOf(setting("file") ?? ""));
    const file = ranked[chosen]?.index ?? -1;
    badge.hidden = selection.isWhole;
    fill(chooser, menu("File", names, chosen, (index) => change({ file: names[index] })));
    fill(notes,
      file < 0 ? text("p.note", "No hit that passes has a line.") : fileNotes(data.files[file], files[file]));
    fill(pane, file >= 0 && listing(data.files[file], files[file], selection));
    const top = pane.querySelector(".first-stop")?.getBoundingClientRect().top ?? 0;
    if (file !== shownFile) pane.scrollTop += top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
    shownFile = file;
  }
  return { section, update };
}
