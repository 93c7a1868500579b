// The keys that work anywhere on the page, and the list of all keys.
import { button, element, text } from "dom";
import { currentFilters } from "filters";
import { toggle } from "state";

const KEYS = [
  ["Tab", "the next control, chart or list"],
  ["1 to 9", "a section, in the order of the menu"],
  ["↑ ↓ ← →", "move in a list, a chart or the flame graph"],
  ["Shift ← →", "mark a stretch of a histogram or the timeline"],
  ["Enter", "filter by what has the focus"],
  ["f", "in the graph: keep all stacks through the function"],
  ["/", "search the graph; Enter goes to the next match, ↓ into the graph"],
  ["Backspace", "remove the last filter"],
  ["Alt ←", "undo, as the browser's Back does"],
  ["?", "this list"],
];

const help = /** @type {HTMLDialogElement} */ (element("dialog", { "aria-label": "Keys" }, text("h2", "Keys"),
  text("dl", KEYS.flatMap(([key, meaning]) => [text("dt", text("kbd", key)), text("dd", meaning)])),
  button(".button", { key: "close", act: () => help.close() }, "Close")));

export const showHelp = () => help.showModal();

/** @param {HTMLElement} section */
export function goToSection(section) {
  /** @type {HTMLElement | null} */
  const first = section.querySelector(".body [tabindex='0']");
  section.scrollIntoView();
  (first ?? section).focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} item
 * @param {string} key
 * @returns {boolean} whether the key was for the list
 */
function moveInList(item, key) {
  /** @type {HTMLElement[]} */
  const items = [...item.closest(".list")?.querySelectorAll("button") ?? []];
  const at = items.indexOf(item);
  /** @type {Record<string, number | undefined>} */
  const places = {
    ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1, Home: 0, End: items.length - 1,
  };
  const place = places[key];
  if (at < 0 || place === undefined) return false;
  const next = items[place] ?? item;
  item.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
  return true;
}

/**
 * @param {HTMLElement[]} sections
 * @param {HTMLInputElement} search
 */
export function startKeyboard(sections, search) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ...Object.fromEntries(sections.map((section, index) => [index + 1, () => goToSection(section)])),
    "/": () => search.focus(),
    "?": showHelp,
    Backspace() {
      const last = currentFilters().at(-1);
      if (last) toggle(last.key, last.value);
    },
  };
  document.body.append(help);
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target), action = actions[event.key];
    if (target.matches("input, select") && event.key === "Escape") target.closest("section")?.focus();
    if (help.open || event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
    if (moveInList(target, event.key) || action) event.preventDefault();
    action?.();
  });
}
