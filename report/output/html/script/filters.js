// What each setting in the address bar means as a test of hits.
import { data, eventNames, framesOf, held, placeOf, threadNames } from "data";
import { duration } from "format";
import { joinNames, settings } from "state";

/** @typedef {import("data").Field} Field */

/**
 * @typedef {object} Test
 * @property {string} label
 * @property {(group: import("data").Group) => boolean} [ofGroup]
 * @property {(hit: number) => boolean} [ofHit]
 * @property {boolean} [isHeldWhole] a sample has every hit that passes
 */

/** @typedef {Test & {key: string, value: string}} Filter */

/**
 * @param {number} event
 * @param {Field} field
 */
export const fieldKey = (event, field) => `${eventNames[event]}.${field.name}`;

/**
 * @param {number} event
 * @param {number} row
 */
export const rowName = (event, row) =>
  joinNames([eventNames[event], ...data.events[event].rows[row].map(([cell]) => cell)]);

/**
 * NaN for what is no number. Large integers stay exact.
 * @param {string} text
 */
function parseNumber(text) {
  const number = text ? Number(text) : NaN;
  if (Number.isNaN(number)) return text === "inf" ? Infinity : text === "-inf" ? -Infinity : NaN;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER || !/^(-?\d+|0x[\da-f]+)$/i.test(text) ? number : BigInt(text);
}

/**
 * @param {string} text
 * @param {number | bigint} low
 * @param {number | bigint} high
 */
function isBetween(text, low, high) {
  const number = parseNumber(text);
  return number >= low && number <= high;
}

/**
 * A question is VALUE, LOW..HIGH, ~PART, or one of = != < <= > >= and a value. Only = and ~ match unavailable values.
 * @param {string} question
 * @returns {{words: string, matches: (text: string, isAvailable: boolean) => boolean}}
 */
function parseQuestion(question) {
  const range = /^([-+\w.]*?)\s*\.\.\s*([-+\w.]*)$/.exec(question);
  const [low, high] = [parseNumber(range?.[1] || "-inf"), parseNumber(range?.[2] || "inf")];
  if (range && low <= Infinity && high <= Infinity) {
    return { words: `in ${question}`, matches: (text) => isBetween(text, low, high) };
  }
  const [, operator = "=", operand] = /^(==?|!=|[<>]=?|~)?\s*(.*)$/s.exec(question) ?? [];
  const bound = parseNumber(operand), isNumber = bound <= Infinity, quoted = `"${operand}"`;
  /** @param {string} text */
  const equals = (text) => text === operand || text === quoted || (isNumber && isBetween(text, bound, bound));
  /** @type {Record<string, (text: string, isAvailable: boolean) => boolean>} */
  const tests = {
    "=": equals,
    "==": equals,
    "!=": (text, isAvailable) => isAvailable && !equals(text),
    "<": (text) => parseNumber(text) < bound,
    "<=": (text) => parseNumber(text) <= bound,
    ">": (text) => parseNumber(text) > bound,
    ">=": (text) => parseNumber(text) >= bound,
    "~": (text) => text.includes(operand),
  };
  return { words: `${operator === "~" ? "contains" : operator} ${operand}`, matches: tests[operator] };
}

/**
 * @param {number} event
 * @param {Field} field
 * @param {string} question
 * @returns {Test}
 */
function valueTest(event, field, question) {
  const { words, matches } = parseQuestion(question);
  const passes = field.texts.map((text, rank) => matches(text, rank < field.available));
  const inAll = field.totals?.reduce((sum, hits, rank) => sum + (passes[rank] ? hits : 0), 0);
  return {
    label: `${fieldKey(event, field)} ${words}`,
    ofHit: (hit) => held.event[hit] === event && passes[field.column[held.ordinal[hit]]],
    isHeldWhole: inAll !== undefined && inAll === field.column.filter((rank) => passes[rank]).length,
  };
}

/**
 * @param {string} path
 * @param {boolean} isInverted
 * @returns {Test}
 */
function pathTest(path, isInverted) {
  const names = path.split(";"), shown = names.length > 4 ? [names[0], "…", ...names.slice(-2)] : names;
  return {
    label: shown.join(isInverted ? " ← " : " → "),
    ofGroup(group) {
      const frames = isInverted ? framesOf(group, names.length) : framesOf(group).reverse().slice(0, names.length);
      return joinNames(frames.map((frame) => frame.name)) === path;
    },
  };
}

/**
 * @param {string} label
 * @param {(frame: import("data").Frame) => boolean} matches
 * @returns {Test}
 */
function frameTest(label, matches) {
  const frames = data.frames.map(matches), stacks = new Uint8Array(data.stacks.length / 2);
  for (let stack = 0; stack < stacks.length; stack++) {
    const outer = data.stacks[2 * stack + 1];
    stacks[stack] = Number(frames[data.stacks[2 * stack]]) || (outer < 0 ? 0 : stacks[outer]);
  }
  return { label, ofGroup: (group) => stacks[group.stack] > 0 };
}

/**
 * @param {string} name
 * @returns {Test}
 */
function rowTest(name) {
  const event = eventNames.findIndex((each) => name.startsWith(`${joinNames([each])};`));
  const passes = data.events[event]?.rows.map((_, row) => rowName(event, row) === name);
  return {
    label: `row ${name.split(";").join(" · ")}`,
    ofGroup: (group) => group.event === event && group.rows.some((entry) => passes[entry >> 1]),
  };
}

/**
 * From the first up to the second, in nanoseconds since the start.
 * @param {string} value
 */
export function parseStretch(value) {
  const [from, to] = value.split("..").map(Number);
  return from >= 0 && to > from && to < Infinity ? [from, to] : [0, 0];
}

/** @type {Record<string, (value: string) => Test>} */
const TESTS = {
  probe: (name) => ({ label: `probe ${name}`, ofGroup: (group) => eventNames[group.event] === name }),
  callers: (path) => pathTest(path, true),
  stack: (path) => pathTest(path, false),
  function: (name) => frameTest(`through ${name}`, (frame) => frame.name === name),
  line: (place) => frameTest(`through ${place}`, (frame) => placeOf(frame) === place),
  row: rowTest,
  thread(name) {
    const passes = threadNames.map((each) => each === name);
    const comm = data.threads[passes.indexOf(true)]?.comm ?? "";
    return { label: `thread ${comm} ${name}`, ofHit: (hit) => passes[held.thread[hit]] };
  },
  time(stretch) {
    const [from, to] = parseStretch(stretch), step = (to - from) / 50;
    return {
      label: `${duration(from, step)} to ${duration(to, step)}`,
      ofHit: (hit) => held.time[hit] >= from && held.time[hit] < to,
    };
  },
};

/** @type {Map<string, (value: string) => Test>} */
const testsByKey = new Map(Object.entries(TESTS));
data.events.forEach((event, index) => {
  for (const field of event.fields) {
    testsByKey.set(fieldKey(index, field), (question) => valueTest(index, field, question));
  }
});

/** The settings that choose a view, and leave the hits alone. */
export const VIEW_KEYS = ["graph", "file"];

/**
 * A link that asks about a field which this report lacks matches nothing, rather than everything.
 * @returns {Filter[]}
 */
export const currentFilters = () => settings().filter(([key]) => !VIEW_KEYS.includes(key)).map(([key, value]) => ({
  key,
  value,
  ...testsByKey.get(key)?.(value) ?? { label: `${key}: not in this report`, ofGroup: () => false },
}));
