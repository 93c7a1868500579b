// The filters and the choice of views. They live in the address bar and nowhere else, so Back and links work.

/** @typedef {[key: string, value: string]} Setting */

/** @type {() => void} */
let redraw = () => {};

/** @returns {Setting[]} */
export const settings = () => [...new URLSearchParams(location.hash.slice(1))];

/** @param {string} key */
export const setting = (key) => settings().find(([other]) => other === key)?.[1];

/** @param {string} text */
const encode = (text) => encodeURIComponent(text).replace(/%(3B|3A|2C|2F|40)/g, decodeURIComponent);

/** @param {Setting[]} next */
export function go(next) {
  const hash = next.map((pair) => pair.map(encode).join("=")).join("&");
  if (hash === location.hash.slice(1)) return;
  history.pushState(null, "", `#${hash}`);
  redraw();
}

/**
 * One step of history. An empty value removes its key.
 * @param {Record<string, string>} changes
 */
export function change(changes) {
  const kept = settings().filter(([key]) => !Object.hasOwn(changes, key));
  go([...kept, ...Object.entries(changes).filter(([, value]) => value)]);
}

/**
 * @param {string} key
 * @param {string} value
 */
export const has = (key, value) => settings().some((pair) => pair[0] === key && pair[1] === value);

/**
 * Removes a setting, or adds it beside any others with its key.
 * @param {string} key
 * @param {string} value
 */
export function toggle(key, value) {
  const others = settings().filter((pair) => pair[0] !== key || pair[1] !== value);
  go(has(key, value) ? others : [...others, [key, value]]);
}

/**
 * Removes a setting, or puts it in the place of any other with its key.
 * @param {string} key
 * @param {string} value
 */
export const choose = (key, value) => change({ [key]: has(key, value) ? "" : value });

/** @param {() => void} listener */
export function onChange(listener) {
  redraw = listener;
  addEventListener("popstate", listener);
}

/**
 * Several names as one value. As in folded stacks, a semicolon in a name is spelled out.
 * @param {string[]} names
 */
export const joinNames = (names) => names.map((name) => name.replaceAll(";", "\\x3b")).join(";");
