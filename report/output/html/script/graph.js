// The flame graph. Zooming is filtering: a chosen frame keeps the hits that go through it, on the whole page.
// Only the rows in view are drawn, so the depth of the stacks costs nothing.
import { data, eventNames, hasSeveralEvents, noun } from "data";
import { button, card, element, fill, text, textBox } from "dom";
import { contains, count, percent, plural } from "format";
import { change, joinNames, setting, toggle } from "state";
import { describeOnHover, refreshTip } from "tooltip";
import { CallTree, FIRST_FRAME_DEPTH } from "tree";

/** @typedef {import("tree").CallNode} CallNode */

const ROW_HEIGHT = 20, ROWS_DRAWN = 40, NARROWEST = 0.001, NARROWEST_NAMED = 0.02;
const FIGURE = data.graphsPeriods ? "period" : "hits", UNIT = data.graphsPeriods ? "event" : noun;
const functionNames = [...new Set(data.frames.map((frame) => frame.name))];

/** @param {string} name */
function shadeOf(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) % 1009;
  return hash / 1009;
}

const isInverted = () => setting("graph") !== "top-down";
const pathKey = () => (isInverted() ? "callers" : "stack");

/** @param {CallNode} node */
function zoomTo(node) {
  change({ probe: hasSeveralEvents && node.depth ? eventNames[node.event] : "", [pathKey()]: joinNames(node.path()) });
}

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
    this.canvas = text(".flames");
    this.pane = element(".scroll", { tabindex: 0, role: "tree", "aria-label": "Frames" }, this.canvas);
    this.detail = text("p.note.detail");
    const kinds = [["user", "user"], ["inline", "inlined"], ["kernel", "kernel"]]
      .filter(([kind]) => data.frames.some((frame) => frame.kind === kind));
    body.append(this.pane, text(".footer", this.detail,
      kinds.map(([kind, name]) => text("span.legend", text(`i.${kind}`), name))));

    this.tree = currentTree();
    /** The frame that the keys move from. */
    this.cursor = this.tree.root;
    this.zoomDepth = 0;
    this.isExact = true;
    this.isFiltered = false;
    /** @type {Set<string>} */
    this.matchingNames = new Set();
    /** @type {CallNode[]} */
    this.matches = [];

    this.pane.onscroll = () => this.draw();
    this.pane.onkeydown = (event) => this.onKey(event);
    this.search.oninput = () => {
      this.find();
      this.moveTo(this.matches[0] ?? this.cursor);
    };
    this.search.onkeydown = (event) => {
      if (event.key === "Enter") this.nextMatch(event.shiftKey ? -1 : 1);
      if (event.key === "ArrowDown") this.pane.focus();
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
    this.canvas.style.height = `${tree.rows.length * ROW_HEIGHT}px`;
    fill(this.directions, [["", "From the probe"], ["top-down", "Top down"]].map(([graph, label]) =>
      button("", { key: label, isOn: isInverted() === !graph, act: () => change({ graph }) }, label)));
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
    const top = node.depth * ROW_HEIGHT, { scrollTop, clientHeight } = this.pane;
    const isFunction = node.depth >= FIRST_FRAME_DEPTH;
    this.cursor = node;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) this.pane.scrollTop = top - clientHeight / 2;
    fill(this.detail, node.amount ? this.describe(node).replaceAll("\n", " · ") : "No hit passes the filters.", " ",
      isFunction && button(".link", { key: "through", act: () => toggle("function", node.name) }, "Keep its stacks"));
    this.draw();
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
      Enter: () => zoomTo(cursor),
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
  frame(node) {
    const whole = this.tree.root.amount, width = node.amount / whole, isCursor = node === this.cursor;
    const made = element(`.frame.${node.kind}`, {
      role: "treeitem",
      id: isCursor ? "cursor" : undefined,
      "aria-level": node.depth + 1,
      "aria-label": isCursor ? this.describe(node) : undefined,
      "--shade": shadeOf(node.name),
    }, width >= NARROWEST_NAMED && node.name);
    made.classList.toggle("found", node.depth >= FIRST_FRAME_DEPTH && this.matchingNames.has(node.name));
    made.classList.toggle("ancestor", node.depth < this.zoomDepth);
    made.style.left = `min(${(100 * node.left) / whole}%, 100% - 5px)`;
    made.style.width = `${100 * width}%`;
    made.style.top = `${node.depth * ROW_HEIGHT}px`;
    made.onclick = () => zoomTo(node);
    describeOnHover(made, () => this.describe(node));
    return made;
  }

  draw() {
    const first = Math.floor(this.pane.scrollTop / ROW_HEIGHT), least = NARROWEST * this.tree.root.amount;
    fill(this.canvas, this.tree.rows.slice(first, first + ROWS_DRAWN).flatMap((row) =>
      row.filter((node) => node.amount >= least || node === this.cursor).map((node) => this.frame(node))));
    this.pane.setAttribute("aria-activedescendant", "cursor");
    refreshTip();
  }
}
