// Numbers as text. A figure that comes from a sample starts with "≈".

const grouping = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {boolean} isExact */
export const mark = (isExact) => (isExact ? "" : "≈");

/** @param {number} number */
export const count = (number, isExact = true) => mark(isExact) + grouping.format(number);

/**
 * @param {number} number
 * @param {string} noun
 */
export function plural(number, noun, isExact = true) {
  const ending = noun.endsWith("ch") ? "es" : "s";
  return `${count(number, isExact)} ${noun}${Math.round(number) === 1 ? "" : ending}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole, isExact = true) =>
  `${mark(isExact)}${(whole && (100 * part) / whole).toFixed(2)}%`;

/** @type {[nanoseconds: number, name: string][]} */
const UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];

/**
 * @param {number} nanoseconds
 * @param {number} [step] the least difference that has to show
 */
export function duration(nanoseconds, step = nanoseconds / 100) {
  const [size, name] = UNITS.find(([least]) => nanoseconds >= least) ?? [1, "ns"];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1))));
  return `${Number((nanoseconds / size).toFixed(decimals))} ${name}`;
}

/**
 * @param {string} haystack
 * @param {string} needle
 */
export const contains = (haystack, needle) => haystack.toLowerCase().includes(needle.toLowerCase());
