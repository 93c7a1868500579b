// Who called the probed function; and once a caller is chosen, who called that.
import { data, eventNames, framesOf, groups, hasSeveralEvents, noun, placeOf } from "data";
import { button, card, element, fill, Pager, text } from "dom";
import { count, percent, plural } from "format";
import { change, joinNames, setting } from "state";

/** @typedef {{name: string, hits: number, places: Map<string, number>}} Caller */
/** @typedef {{event: number, path: string[], hits: number, callers: Map<string, Caller>}} Callee */

/**
 * Each probe is counted apart: an entry and a return are the same call.
 * @param {Float64Array} groupHits
 * @param {number} depth how many frames make the callee's path
 */
function findCallees(groupHits, depth) {
  /** @type {Map<string, Callee>} */
  const callees = new Map();
  groupHits.forEach((hits, index) => {
    if (!hits) return;
    const { event } = groups[index], frames = framesOf(groups[index], depth + 1);
    const path = frames.slice(0, depth).map((frame) => frame.name), key = `${event};${joinNames(path)}`;
    const callee = callees.get(key) ?? { event, path, hits: 0, callers: new Map() };
    callees.set(key, callee);
    callee.hits += hits;
    if (frames.length <= depth) return;
    const { name } = frames[depth], place = placeOf(frames[depth]);
    const caller = callee.callers.get(name) ?? { name, hits: 0, places: new Map() };
    callee.callers.set(name, caller);
    caller.hits += hits;
    if (place) caller.places.set(place, (caller.places.get(place) ?? 0) + hits);
  });
  return [...callees.values()].sort((a, b) => b.hits - a.hits);
}

/**
 * @param {Callee} callee
 * @param {Caller} caller
 * @param {boolean} isExact
 */
function callerRow({ event, path, hits }, caller, isExact) {
  const places = [...caller.places].sort((a, b) => b[1] - a[1]);
  const row = button(".ranked.caller", {
    key: "caller",
    title: [caller.name, ...places.map(([place, each]) => `${place}: ${count(each, isExact)}`)].join("\n"),
    act: () => change({ probe: hasSeveralEvents ? eventNames[event] : "", callers: joinNames([...path, caller.name]) }),
  },
  text("span.clip.mono", text("span", caller.name),
    text("span.muted", ` ${places[0]?.[0] ?? ""}${places.length > 1 ? ` +${places.length - 1}` : ""}`)),
  text("span.number", count(caller.hits, isExact)), text("span.number.muted", percent(caller.hits, hits, isExact)));
  row.style.setProperty("--share", percent(caller.hits, hits));
  return row;
}

/** @returns {import("dom").View} */
export function callersView() {
  const { section, body, badge } = card("callers", "Callers"), pager = new Pager(8);

  /** @param {import("selection").Selection} selection */
  function update(selection) {
    const isExact = selection.hasExactGroups, redraw = () => update(selection);
    const path = setting("callers")?.split(";") ?? [];
    const callees = findCallees(selection.groupHits, Math.max(1, path.length));
    const longest = callees.reduce((most, callee) => Math.max(most, callee.callers.size), callees.length);

    /** @param {Callee} callee */
    function list(callee) {
      const callers = [...callee.callers.values()].sort((a, b) => b.hits - a.hits).slice(0, pager.limit);
      const why = data.events[callee.event].hasStacks ? "The stack ends here." : "Record with -g to see the callers.";
      return element(".callee", { "data-probe": eventNames[callee.event] },
        text("h3", "of ", text("b.mono", callee.path.at(-1)),
          text("span.muted", `, as shares of ${plural(callee.hits, noun, isExact)} of ${eventNames[callee.event]}`)),
        callers.map((caller) => callerRow(callee, caller, isExact)), !callers.length && text("p.note", why));
    }

    const inwards = () => change({ callers: path.length > 2 ? path.slice(0, -1).join(";") : "" });
    badge.hidden = isExact;
    fill(body, text(".scroll.list", callees.slice(0, pager.limit).map(list)),
      !callees.length && text("p.note", "No hit passes the filters."),
      path.length > 1 && text("p.note", button(".link", { key: "back", act: inwards }, `Back to ${path.at(-2)}`)),
      pager.footer(longest, "function", redraw));
  }
  return { section, update };
}
