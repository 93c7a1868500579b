// The flame graph. Zooming is filtering: a chosen frame keeps the hits that go through it, on the whole page.
import { data, eventNames, hasSeveralEvents, noun } from "data";
import { button, card, element, fill, text, textBox } from "dom";
import { colourOf, Flames } from "flames";
import { contains, count, percent, plural } from "format";
import { change, joinNames, setting, toggle } from "state";
import { CallTree, FIRST_FRAME_DEPTH } from "tree";

/** @typedef {import("tree").CallNode} CallNode */

const FIGURE = data.graphsPeriods ? "period" : "hits", UNIT = data.graphsPeriods ? "event" : noun;
const functionNames = [...new Set(data.frames.map((frame) => frame.name))];

/** The stacks of a probe all end in one place. Those of a sampling event all start in one. */
const FIRST_DIRECTION = data.events.some((event) => event.group || event.spec) ? "inverted" : "top-down";

const direction = () => setting("graph") ?? FIRST_DIRECTION;
const isInverted = () => direction() !== "top-down";
const pathKey = () => (isInverted() ? "callers" : "stack");

/** @type {Map<boolean, CallTree>} */
const trees = new Map();

function currentTree() {
  const tree = trees.get(isInverted()) ?? new CallTree(isInverted(), FIGURE);
  trees.set(isInverted(), tree);
  return tree;
}

export class GraphView {
  constructor() {
    this.search = textBox("search", "Search functions");
    this.found = element("span.muted", { id: "found", role: "status" });
    this.directions = text(".switch");
    const { section, body, badge } = card("graph", "Flame graph", this.found, this.search, this.directions);
    this.section = section;
    this.badge = badge;
    /** @type {Flames} */
    this.flames = new Flames(this);
    this.detail = text("p.note.detail");
    const kinds = [["user", "user"], ["inline", "inlined"], ["kernel", "kernel"]]
      .filter(([kind]) => data.frames.some((frame) => frame.kind === kind));
    body.append(this.flames.pane, text(".footer", this.detail,
      kinds.map(([kind, name]) => text("span.legend", element("i", { "--colour": colourOf({ kind, name }) }), name))));

    this.tree = currentTree();
    this.cursor = this.tree.root;
    this.zoomDepth = 0;
    this.isExact = true;
    this.isFiltered = false;
    /** @type {Set<string>} */
    this.matchingNames = new Set();
    /** @type {CallNode[]} */
    this.matches = [];

    this.flames.pane.onkeydown = (event) => this.onKey(event);
    this.search.oninput = () => {
      this.find();
      this.moveTo(this.matches[0] ?? this.cursor);
    };
    this.search.onkeydown = (event) => {
      if (event.key === "Enter") this.nextMatch(event.shiftKey ? -1 : 1);
      if (event.key === "ArrowDown") this.flames.pane.focus();
    };
  }

  /** @param {import("selection").Selection} selection */
  update(selection) {
    const tree = currentTree(), path = setting(pathKey())?.split(";") ?? [];
    const zoomDepth = path.length ? FIRST_FRAME_DEPTH - 1 + path.length : 0;
    tree.weigh(data.graphsPeriods ? selection.groupPeriods : selection.groupHits);
    if (tree !== this.tree || !this.cursor.amount || zoomDepth !== this.zoomDepth) {
      this.cursor = tree.rows[zoomDepth]?.[0] ?? tree.root;
    }
    this.tree = tree;
    this.zoomDepth = zoomDepth;
    this.isExact = selection.hasExactGroups;
    this.isFiltered = selection.filters.length > 0;
    this.badge.hidden = this.isExact;
    fill(this.directions, [["inverted", "From the probe"], ["top-down", "Top down"]].map(([graph, label]) =>
      button("", { key: label, isOn: direction() === graph, act: () => change({ graph }) }, label)));
    this.find();
    this.moveTo(this.cursor);
  }

  find() {
    const wanted = this.search.value.trim();
    this.matchingNames = new Set(wanted ? functionNames.filter((name) => contains(name, wanted)) : []);
    const { matches, amount } = wanted ? this.tree.search(this.matchingNames) : { matches: [], amount: 0 };
    const whole = this.tree.root.amount;
    this.matches = matches;
    this.found.textContent = wanted && (!matches.length ? "No frame matches" : `${plural(matches.length, "frame")}, ` +
      `in ${percent(amount, whole, this.isExact)} of the ${plural(whole, UNIT, this.isExact)} shown`);
  }

  /** @param {number} step */
  nextMatch(step) {
    this.moveTo(this.matches.at((this.matches.indexOf(this.cursor) + step) % this.matches.length) ?? this.cursor);
  }

  /** @param {CallNode} node */
  moveTo(node) {
    const isFunction = node.depth >= FIRST_FRAME_DEPTH, act = () => toggle("function", node.name);
    this.cursor = node;
    fill(this.detail, node.amount ? this.describe(node).replaceAll("\n", " · ") : "No hit passes the filters.",
      isFunction && " · ",
      isFunction && button(".link", { key: "through", act }, "Filter by function"));
    this.flames.showCursor();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { cursor } = this, row = this.tree.rows[cursor.depth] ?? [], place = row.indexOf(cursor);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.moveTo(cursor.parent ?? cursor),
      ArrowDown: () => this.moveTo(this.tree.rows[cursor.depth + 1]?.find((node) => node.parent === cursor) ?? cursor),
      ArrowLeft: () => this.moveTo(row[place - 1] ?? cursor),
      ArrowRight: () => this.moveTo(row[place + 1] ?? cursor),
      Home: () => this.moveTo(this.tree.root),
      Enter: () => this.choose(cursor),
      n: () => this.nextMatch(1),
      f: () => cursor.depth >= FIRST_FRAME_DEPTH && toggle("function", cursor.name),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }

  /**
   * Shares are of the frame's own probe, since the hits of two probes may be the same calls.
   * @param {CallNode} node
   */
  describe(node) {
    const { isExact } = this, event = data.events[node.event];
    const lines = [node.name + (node.kind === "inline" ? " (inlined)" : ""), plural(node.amount, UNIT, isExact)];
    const probe = node.depth >= FIRST_FRAME_DEPTH && this.tree.root.child(eventNames[node.event]);
    const shown = hasSeveralEvents && probe ? probe : this.tree.root;
    const whole = count(shown.amount, isExact) + (shown === probe ? ` of ${shown.name}` : "");
    if (node.depth) lines.push(`${percent(node.amount, shown.amount, isExact)} of the ${whole} shown`);
    if (event && this.isFiltered) {
      lines.push(`${percent(node.amount, event[FIGURE], isExact)} of all ${count(event[FIGURE])} of ${event.name}`);
    }
    return lines.join("\n");
  }

  /** @param {CallNode} node */
  choose(node) {
    const probe = hasSeveralEvents && node.depth ? eventNames[node.event] : "";
    change({ probe, [pathKey()]: joinNames(node.path()) });
  }
}
