// The rows of a call tree that are in view. Frames that are wide enough for a name are elements; the thousands that
// are not are painted.
import { element, fill, text } from "dom";
import { describeOnHover, refreshTip } from "tooltip";
import { FIRST_FRAME_DEPTH } from "tree";

/** @typedef {import("tree").CallNode} CallNode */

/**
 * @typedef {object} Scene
 * @property {import("tree").CallTree} tree
 * @property {CallNode} cursor the frame that the keys move from
 * @property {number} zoomDepth
 * @property {Set<string>} matchingNames
 * @property {(node: CallNode) => string} describe
 * @property {(node: CallNode) => void} choose
 */

const ROW_HEIGHT = 20, ROWS_DRAWN = 32, NARROWEST = 0.0002, NARROWEST_NAMED = 0.025, FOUND_COLOUR = "#cf9bf5";

/** @type {Record<string, [hue: number, hues: number, rest: string] | undefined>} */
const PALETTES = { user: [20, 22, "95% 73%"], inline: [120, 35, "45% 76%"], kernel: [205, 20, "80% 79%"] };

/** @param {{kind: string, name: string}} frame */
export function colourOf({ kind, name }) {
  const [hue, hues, rest] = PALETTES[kind] ?? [222, 0, "21% 88%"];
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) % 1009;
  return `hsl(${hue + Math.round((hues * hash) / 1009)} ${rest})`;
}

export class Flames {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.canvas = document.createElement("canvas");
    this.sheet = text(".flames");
    this.pane = element(".scroll", {
      tabindex: 0, role: "tree", "aria-label": "Frames", "aria-activedescendant": "cursor",
    }, this.sheet);
    this.pane.onscroll = () => this.draw();
    addEventListener("resize", () => this.draw());
    this.canvas.onclick = (event) => {
      const node = this.nodeAt(event.clientX, event.clientY);
      if (node) scene.choose(node);
    };
    describeOnHover(this.canvas, (x, y) => {
      const node = this.nodeAt(x, y);
      return node ? scene.describe(node) : "";
    });
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  nodeAt(x, y) {
    const { left, top, width } = this.sheet.getBoundingClientRect(), { rows, root } = this.scene.tree;
    const amount = ((x - left) / width) * root.amount;
    return rows[Math.floor((y - top) / ROW_HEIGHT)]
      ?.find((node) => node.left <= amount && amount < node.left + node.amount);
  }

  showCursor() {
    this.sheet.style.height = `${this.scene.tree.rows.length * ROW_HEIGHT}px`;
    const top = this.scene.cursor.depth * ROW_HEIGHT, { scrollTop, clientHeight } = this.pane;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) this.pane.scrollTop = top - clientHeight / 2;
    this.draw();
  }

  /** @param {CallNode} node */
  isFound(node) {
    return node.depth >= FIRST_FRAME_DEPTH && this.scene.matchingNames.has(node.name);
  }

  /** @param {CallNode} node */
  frame(node) {
    const { scene } = this, whole = scene.tree.root.amount, isCursor = node === scene.cursor;
    const made = element(".frame", {
      role: "treeitem",
      id: isCursor ? "cursor" : undefined,
      "aria-level": node.depth + 1,
      "aria-label": isCursor ? scene.describe(node) : undefined,
    }, node.name);
    made.classList.toggle("found", this.isFound(node));
    made.classList.toggle("ancestor", node.depth < scene.zoomDepth);
    made.style.background = this.isFound(node) ? FOUND_COLOUR : colourOf(node);
    made.style.left = `min(${(100 * node.left) / whole}%, 100% - 5px)`;
    made.style.width = `${(100 * node.amount) / whole}%`;
    made.style.top = `${node.depth * ROW_HEIGHT}px`;
    made.onclick = () => scene.choose(node);
    describeOnHover(made, () => scene.describe(node));
    return made;
  }

  draw() {
    const { canvas } = this, { tree, cursor } = this.scene, whole = tree.root.amount;
    const first = Math.floor(this.pane.scrollTop / ROW_HEIGHT), rows = tree.rows.slice(first, first + ROWS_DRAWN);
    const width = this.sheet.clientWidth, height = rows.length * ROW_HEIGHT, named = [];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { top: `${first * ROW_HEIGHT}px`, height: `${height}px` });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const node of rows.flat()) {
      const share = node.amount / whole, isFound = this.isFound(node);
      if (share >= NARROWEST_NAMED || node === cursor) {
        named.push(this.frame(node));
      } else if (share >= NARROWEST || isFound) {
        const pixels = share * width > 2 ? share * width - 1 : Math.max(share * width, Number(isFound));
        pen.fillStyle = isFound ? FOUND_COLOUR : colourOf(node);
        pen.fillRect((node.left / whole) * width, (node.depth - first) * ROW_HEIGHT, pixels, ROW_HEIGHT - 1);
      }
    }
    fill(this.sheet, canvas, named);
    refreshTip();
  }
}
