// Building blocks of the page. Strings from a capture only ever become text nodes and attributes, never markup.
import { data, held, noun, total } from "data";
import { count, plural } from "format";

/** @typedef {Node | string | false | null | undefined | 0} Child */
/** @typedef {(Child | Child[])[]} Children */

/**
 * @typedef {object} View
 * @property {HTMLElement} section
 * @property {(selection: import("selection").Selection) => void} update
 */

/**
 * @param {Element} parent
 * @param {Children} children those that are falsy are skipped
 */
export function fill(parent, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat()) if (child) fragment.append(child);
  parent.replaceChildren(fragment);
}

/**
 * @param {string} selector "tag.class.class", where the tag is div unless it is given
 * @param {Record<string, string | number | boolean | undefined>} attributes those that start with "--" are styles
 * @param {Children} children
 */
export function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag || "div");
  if (classes.length) made.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) made.style.setProperty(name, String(value));
    else if (value !== undefined) made.setAttribute(name, String(value));
  }
  fill(made, ...children);
  return made;
}

/**
 * @param {string} selector
 * @param {Children} children
 */
export const text = (selector, ...children) => element(selector, {}, ...children);

/**
 * @param {string} classes
 * @param {{key: string, act: () => void, title?: string, isOn?: boolean}} options the key lets it keep the focus
 * @param {Children} children
 */
export function button(classes, { key, act, title, isOn }, ...children) {
  const made = element(`button${classes}`, { "data-key": key, title, "aria-pressed": isOn }, ...children);
  made.onclick = act;
  return made;
}

/**
 * @param {string} key
 * @param {string} label
 */
export function textBox(key, label, placeholder = label) {
  const attributes = { type: "search", "data-key": key, "aria-label": label, placeholder, spellcheck: false };
  return /** @type {HTMLInputElement} */ (element("input", attributes));
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} chosen
 * @param {(index: number) => void} act
 */
export function menu(label, options, chosen, act) {
  if (options.length < 2) return text("span.muted.mono", options[0]);
  const made = /** @type {HTMLSelectElement} */ (
    element("select", { "aria-label": label, "data-key": label }, options.map((option) => text("option", option))));
  made.selectedIndex = chosen;
  made.onchange = () => act(made.selectedIndex);
  return made;
}

/**
 * @param {string} classes
 * @param {string} name
 * @param {number} direction 1 or -1 if the rows are in this column's order, else 0
 * @param {() => void} act
 */
export function sortableHeading(classes, name, direction, act) {
  const order = ["descending", undefined, "ascending"][direction + 1];
  return element(`th${classes}`, { "aria-sort": order }, button("", { key: `sort ${name}`, act }, name));
}

/** Shows the start of a list, and more of it on request. */
export class Pager {
  /** @param {number} size */
  constructor(size) {
    this.size = size;
    this.limit = size;
  }

  /**
   * @param {number} length
   * @param {string} itemNoun
   * @param {() => void} redraw
   */
  footer(length, itemNoun, redraw) {
    const act = () => {
      this.limit *= 3;
      keepingFocus(redraw);
    };
    return length > this.limit && text("p.note", `The first ${count(this.limit)} of ${plural(length, itemNoun)}. `,
      button(".button", { key: "more", act }, "Show more"));
  }

  reset() {
    this.limit = this.size;
  }
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Children} controls
 */
export function card(id, title, ...controls) {
  const why = `This page holds ${count(held.count)} of ${plural(total, noun)}. Figures with ≈ are estimates.`;
  const badge = element("span.badge", { title: why }, "≈ from a sample"), body = text(".body");
  const section = element("section.card", { id, "aria-label": title, tabindex: -1 },
    text(".heading", text("h2", title), badge, text(".controls", ...controls)), body);
  badge.hidden = !data.isSample;
  return { section, body, badge };
}

/**
 * Lets the parts of a list share one stop of the Tab key; the arrow keys move among them.
 * @param {ParentNode} root
 */
function shareTabStops(root) {
  for (const list of root.querySelectorAll(".list")) {
    const items = [...list.querySelectorAll("button")];
    const stop = items.find((item) => item === document.activeElement) ??
      items.find((item) => item.classList.contains("first-stop")) ?? items[0];
    for (const item of items) item.tabIndex = item === stop ? 0 : -1;
  }
}

/**
 * Redraws, and leaves the focus on what took the place of the focused element, with its section where it was.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const section = /** @type {HTMLElement | null} */ (focused.closest("section, header"));
  const top = section?.getBoundingClientRect().top ?? 0;
  redraw();
  if (section && !focused.isConnected) {
    const keyed = /** @type {NodeListOf<HTMLElement>} */ (section.querySelectorAll("[data-key]"));
    ([...keyed].find((each) => each.dataset.key === focused.dataset.key) ?? section).focus({ preventScroll: true });
  }
  shareTabStops(document);
  if (section) scrollBy(0, section.getBoundingClientRect().top - top);
}
