// A call tree of all held stacks. It is built once; a change of filters only weighs it again.
import { eventNames, framesOf, groups, hasSeveralEvents } from "data";

/** How many levels are above the frames: the root, and the events if there are several. */
export const FIRST_FRAME_DEPTH = hasSeveralEvents ? 2 : 1;

export class CallNode {
  /**
   * @param {CallNode | undefined} parent
   * @param {string} name
   * @param {string} kind
   * @param {number} event
   */
  constructor(parent, name, kind, event) {
    this.parent = parent;
    this.name = name;
    this.kind = kind;
    this.event = event;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** Whatever the filters. */
    this.whole = 0;
    this.amount = 0;
    /** Where it starts, and where its next child does, in the unit of amounts. */
    this.left = 0;
    this.nextLeft = 0;
    /** @type {CallNode | undefined} */
    this.firstChild = undefined;
    /** @type {Map<string, CallNode> | undefined} Most nodes have one child, and need no map. */
    this.laterChildren = undefined;
  }

  /** @param {string} name */
  child(name) {
    return this.firstChild?.name === name ? this.firstChild : this.laterChildren?.get(name);
  }

  /** The names of the frames from the root to this one. */
  path() {
    const names = [];
    /** @type {CallNode | undefined} */
    let node = this;
    for (; node && node.depth >= FIRST_FRAME_DEPTH; node = node.parent) names.push(node.name);
    return names.reverse();
  }
}

export class CallTree {
  /**
   * @param {boolean} isInverted
   * @param {"hits" | "period"} figure
   */
  constructor(isInverted, figure) {
    this.root = new CallNode(undefined, "all", "key", hasSeveralEvents ? -1 : groups[0]?.event ?? -1);
    /** @type {CallNode[][]} By depth, from left to right. */
    this.levels = [[this.root]];
    /** @type {CallNode[][]} The same, with only those that the filters leave. */
    this.rows = [];
    this.leaves = groups.map((group) => {
      const frames = isInverted ? framesOf(group) : framesOf(group).reverse();
      let node = hasSeveralEvents ? this.childOf(this.root, eventNames[group.event], "key", group.event) : this.root;
      for (const frame of frames) node = this.childOf(node, frame.name, frame.kind, group.event);
      return node;
    });
    this.addUp(groups.map((group) => group[figure]));
    // Heaviest first, and in that order under any filter, so that frames do not jump about.
    for (const level of this.levels) {
      for (const node of level) node.whole = node.amount;
      level.sort((a, b) => (a.parent?.left ?? 0) - (b.parent?.left ?? 0) || b.whole - a.whole);
      level.forEach((node, place) => {
        node.left = place;
      });
    }
  }

  /**
   * @param {CallNode} parent
   * @param {string} name
   * @param {string} kind
   * @param {number} event
   */
  childOf(parent, name, kind, event) {
    const known = parent.child(name);
    if (known) return known;
    const node = new CallNode(parent, name, kind, event);
    if (parent.firstChild) parent.laterChildren = (parent.laterChildren ?? new Map()).set(name, node);
    else parent.firstChild = node;
    if (node.depth === this.levels.length) this.levels.push([]);
    this.levels[node.depth].push(node);
    return node;
  }

  /** @param {ArrayLike<number>} amounts by group */
  addUp(amounts) {
    for (const level of this.levels) for (const node of level) node.amount = 0;
    this.leaves.forEach((leaf, group) => {
      leaf.amount += amounts[group];
    });
    for (let depth = this.levels.length - 1; depth; depth--) {
      for (const node of this.levels[depth]) if (node.parent) node.parent.amount += node.amount;
    }
  }

  /** @param {ArrayLike<number>} amounts by group */
  weigh(amounts) {
    this.addUp(amounts);
    this.rows = this.levels.map((level) => level.filter((node) => node.amount)).filter((row) => row.length);
    for (const row of this.rows) {
      for (const node of row) {
        node.left = node.parent?.nextLeft ?? 0;
        node.nextLeft = node.left;
        if (node.parent) node.parent.nextLeft += node.amount;
      }
    }
  }

  /**
   * The frames whose names match, nearest to the root first, and the amount that goes through any of them.
   * @param {Set<string>} names
   */
  search(names) {
    /** @type {CallNode[]} */
    const matches = [];
    /** @type {Set<CallNode | undefined>} */
    let covered = new Set(), amount = 0;
    for (const row of this.rows.slice(FIRST_FRAME_DEPTH)) {
      const above = covered;
      covered = new Set();
      for (const node of row) {
        const isMatch = names.has(node.name), isBelowMatch = above.has(node.parent);
        if (isMatch) matches.push(node);
        if (isMatch || isBelowMatch) covered.add(node);
        if (isMatch && !isBelowMatch) amount += node.amount;
      }
    }
    return { matches, amount };
  }
}
