// The calls of a capture that `steps` made: each with the lines that it ran, on their source.
import { data, held } from "data";
import { button, card, element, fill, keepingFocus, menu, Pager, text } from "dom";
import { count, duration, plural } from "format";

/** @typedef {Record<string, unknown>} Variables */
/** @typedef {{sym: string, srcline: string, depth: number, time: number, changed?: Variables}} Step */

/**
 * @typedef {object} Call
 * @property {string} sym
 * @property {number} tid
 * @property {number | string} time
 * @property {number | null} duration
 * @property {Variables} fields
 * @property {boolean} cut
 * @property {Step[]} steps
 */

/** Starts a string that stands for an integer too large for JavaScript. Valid UTF-8 cannot hold it. */
const DIGITS = "\udc00";

/**
 * @param {string} line
 * @returns {Call}
 */
function parseCall(line) {
  return JSON.parse(line.replace(/"(?:[^"\\]|\\.)*"|-?\d[-+.\de]*/g,
    (token) => (/^-?\d{16,}$/.test(token) ? `"${DIGITS}${token}"` : token)));
}

/**
 * As the text views print a value.
 * @param {unknown} value
 * @returns {string}
 */
function show(value) {
  if (typeof value === "string" && value.startsWith(DIGITS)) return value.slice(1);
  if (Array.isArray(value)) return `[${value.map(show).join(", ")}]`;
  return value && typeof value === "object" ? `{${assignments(value).join(", ")}}` : JSON.stringify(value);
}

/** @param {object} variables */
function assignments(variables) {
  return Object.entries(variables).map(([name, value]) => `${name}=${show(value)}`);
}

/** @param {Call} call */
function signature({ sym, fields: { retval, ...parameters } }) {
  return `${sym}(${assignments(parameters).join(", ")})${retval === undefined ? "" : ` = ${show(retval)}`}`;
}

/**
 * Whether a hit of the call's thread, made during the call, passes the filters.
 * @param {Call} call
 * @param {number[]} hits those of its thread that pass, in time order
 */
function hasHit(call, hits = []) {
  if (!hits.length) return false;
  const start = Number(BigInt(show(call.time)) - BigInt(data.threads[held.thread[hits[0]]].firstTime));
  let low = 0;
  for (let high = hits.length; low < high;) {
    const middle = (low + high) >> 1;
    if (held.time[hits[middle]] < start) low = middle + 1;
    else high = middle;
  }
  return low < hits.length && held.time[hits[low]] <= start + (call.duration ?? call.steps.at(-1)?.time ?? 0);
}

/**
 * @param {Call[]} calls
 * @param {import("selection").Selection} selection
 */
function passingCalls(calls, { filters, hits }) {
  if (!filters.length) return [...calls];
  /** @type {Map<number, number[]>} */
  const byTid = new Map(data.threads.map((thread) => [thread.tid, []]));
  for (const hit of hits) byTid.get(data.threads[held.thread[hit]].tid)?.push(hit);
  return calls.filter((call) => hasHit(call, byTid.get(call.tid)));
}

/** @returns {import("dom").View} */
export function callsView() {
  const calls = (data.calls ?? []).map(parseCall), chooser = text("span");
  const code = new Map(data.files.flatMap(({ name, lines }) => lines.map(([at, line]) => [`${name}:${at}`, line])));
  const { section, body, badge } = card("calls", "Calls", chooser);
  const list = text(".scroll"), pane = text(".scroll"), callPager = new Pager(100), stepPager = new Pager(300);
  const isPart = (data.callCount ?? 0) > calls.length;
  let wanted = calls[0], isSlowestFirst = false;
  body.append(list, pane);

  /** @param {Step} step */
  const stepRow = ({ sym, srcline, depth, time, changed }) => text("tr",
    text("td.number.muted", duration(time)),
    element("td.number.muted", { title: `${sym} at ${srcline}` }, srcline.split(":").at(-1)),
    element(code.has(srcline) ? "td.code.step" : "td.code.step.muted", { "--depth": depth },
      code.get(srcline) ?? `${srcline} in ${sym}`),
    text("td", assignments(changed ?? {}).map((assignment) => text("span.chip", assignment))));

  /** @param {import("selection").Selection} selection */
  function update(selection) {
    const redraw = () => update(selection), shown = passingCalls(calls, selection);
    if (isSlowestFirst) shown.sort((a, b) => (b.duration ?? 0) - (a.duration ?? 0));
    const chosen = shown.includes(wanted) ? wanted : shown[0];

    /**
     * @param {Call} call
     * @param {number} at
     */
    const callRow = (call, at) => button(".ranked", {
      key: `call ${at}`,
      title: `${signature(call)}\nin thread ${call.tid}`,
      isOn: call === chosen,
      act() {
        wanted = call;
        stepPager.reset();
        keepingFocus(redraw);
      },
    },
    text("span.clip.mono", signature(call)),
    text("span.number", call.duration === null ? "" : duration(call.duration)));

    badge.hidden = selection.isWhole || !selection.filters.length;
    fill(chooser, menu("Order", ["In time order", "Slowest first"], Number(isSlowestFirst), (index) => {
      isSlowestFirst = index > 0;
      keepingFocus(redraw);
    }));
    fill(list, text(".list", shown.slice(0, callPager.limit).map(callRow)),
      callPager.footer(shown.length, "call", redraw),
      isPart && text("p.note", `This page holds ${count(calls.length)} of ${plural(data.callCount ?? 0, "call")}.`),
      !chosen && text("p.note", "No call has a hit that passes the filters."));
    fill(pane, chosen && [
      text("h3.mono", signature(chosen)),
      chosen.cut && text("p.warning", "This call was cut short or lost hits, so some of its steps are missing."),
      text("table.source",
        text("thead", text("tr", text("th.number", "Since entry"), text("th.number", "Line"),
          text("th"), text("th", "Changed"))),
        text("tbody", chosen.steps.slice(0, stepPager.limit).map(stepRow))),
      stepPager.footer(chosen.steps.length, "step", redraw),
    ]);
  }
  return { section, update };
}
