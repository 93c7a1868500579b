// The one tooltip. It describes what is under the pointer now, also when that has changed beneath it.
import { element } from "dom";

const tip = element("div", { id: "tip", role: "status", hidden: true });

/** @type {WeakMap<Element, (x: number, y: number) => string>} */
const describers = new WeakMap();

/** @typedef {{x: number, y: number}} Point */

/** @type {Point | undefined} */
let pointer;

/**
 * @param {Element} target
 * @param {(x: number, y: number) => string} describe
 */
export function describeOnHover(target, describe) {
  describers.set(target, describe);
}

/**
 * @param {string} description
 * @param {number} x
 * @param {number} y
 */
export function showTip(description, x, y) {
  tip.textContent = description;
  tip.hidden = !description;
  const fitsBelow = y + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${fitsBelow ? y + 18 : y - 28 - tip.offsetHeight}px`;
}

export function refreshTip() {
  const target = pointer && document.elementFromPoint(pointer.x, pointer.y);
  const describe = target && describers.get(target);
  if (pointer && describe) showTip(describe(pointer.x, pointer.y), pointer.x, pointer.y);
  else tip.hidden = true;
}

/** @param {Point | undefined} position */
function follow(position) {
  pointer = position;
  refreshTip();
}

export function startTooltip() {
  document.body.append(tip);
  addEventListener("pointermove", (event) => follow({ x: event.clientX, y: event.clientY }));
  addEventListener("keydown", () => follow(undefined), true);
  addEventListener("scroll", refreshTip, true);
  addEventListener("focusout", refreshTip);
  document.documentElement.addEventListener("pointerleave", () => follow(undefined));
}
