// A chart for each field: a histogram of many numbers, or else the commonest values.
import { barChart, sumOf } from "charts";
import { data, eventNames, noun } from "data";
import { button, card, element, fill, Pager, text, textBox } from "dom";
import { fieldKey } from "filters";
import { count, mark, percent, plural } from "format";
import { commonest } from "selection";
import { change, choose, has, setting } from "state";

/** @typedef {import("data").Field} Field */
/** @typedef {import("selection").Summary & {field: Field, key: string, hits: number}} Summary */

const LISTED_VALUES = 8, LISTED_REASONS = 3, BUCKETS = 32;

/** @type {WeakMap<Field, Float64Array>} */
const parsedNumbers = new WeakMap();

/** @param {Field} field */
function numbersOf(field) {
  const numbers = parsedNumbers.get(field) ?? new Float64Array(field.texts.map(Number));
  parsedNumbers.set(field, numbers);
  return numbers;
}

/**
 * @param {Summary} summary
 * @param {number[]} ranks those of the numbers that occur, in order
 * @param {number[]} percents in order
 */
function percentiles({ counts }, ranks, percents) {
  const whole = ranks.reduce((sum, rank) => sum + counts[rank], 0);
  let at = 0, sum = counts[ranks[0]];
  return percents.map((wanted) => {
    while (100 * sum < wanted * whole && at + 1 < ranks.length) sum += counts[ranks[++at]];
    return ranks[at];
  });
}

/**
 * Powers of two where many numbers crowd near zero; otherwise equal steps.
 * @param {number} min
 * @param {number} quartile the lowest
 * @param {number} max
 * @param {boolean} areWhole
 * @returns {{bucketOf: (number: number) => number, isLinear: boolean}}
 */
function scaleFor(min, quartile, max, areWhole) {
  const range = max / BUCKETS - min / BUCKETS;
  if (range > 1 && Math.abs(quartile) < 2 * range) {
    /** @param {number} number */
    const power = (number) => Math.sign(number) * Math.max(0, 1 + Math.floor(Math.log2(Math.abs(number))));
    return { bucketOf: (number) => power(number) - power(min), isLinear: false };
  }
  const step = (areWhole ? Math.ceil(range + 1 / BUCKETS) : range) || 1;
  return { bucketOf: (number) => Math.min(BUCKETS - 1, Math.floor(number / step - min / step + 1e-9)), isLinear: true };
}

/**
 * @param {Summary} summary
 * @param {number[]} ranks those of the numbers that occur, in order
 * @param {import("data").Spread | undefined} exactSpread
 */
function histogram(summary, ranks, exactSpread) {
  const { field, key, counts, isExact } = summary, { texts } = field, numbers = numbersOf(field);
  const [min, max] = [ranks[0], ranks[ranks.length - 1]];
  const [p25, p50, p99] = percentiles(summary, ranks, [25, 50, 99]);
  const areWhole = ranks.every((rank) => Number.isInteger(numbers[rank]));
  const { bucketOf, isLinear } = scaleFor(numbers[min], numbers[p25], numbers[max], areWhole);
  const heights = new Float64Array(bucketOf(numbers[max]) + 1);
  const lowest = new Int32Array(heights.length).fill(-1), highest = new Int32Array(heights.length).fill(-1);
  for (const rank of ranks) {
    const bucket = bucketOf(numbers[rank]);
    heights[bucket] += counts[rank];
    highest[bucket] = rank;
    if (lowest[bucket] < 0) lowest[bucket] = rank;
  }

  /**
   * The least and the greatest value in some buckets, or nothing. Values, unlike the buckets' edges, are not rounded.
   * @param {number} first
   * @param {number} last
   */
  function ends(first, last) {
    const low = lowest.subarray(first, last + 1).find((rank) => rank >= 0);
    return low === undefined ? [] : [...new Set([texts[low], texts[Math.max(...highest.subarray(first, last + 1))]])];
  }

  const spread = exactSpread ?? { min: texts[min], p50: texts[p50], p99: texts[p99], max: texts[max] };
  /** @param {string} name */
  const isFigureExact = (name) => (exactSpread ? !field.isRounded || !name.startsWith("p") : isExact);
  return [
    text(".figures", Object.entries(spread).map(([name, value]) =>
      text("span", `${name} `, text("b", mark(isFigureExact(name)) + value)))),
    barChart({
      label: `Histogram of ${key}`,
      heights,
      tallest: Math.max(...heights),
      describe(first, last) {
        const hits = sumOf(heights, first, last);
        return `${ends(first, last).join(" to ") || "no value"}\n${plural(hits, noun, isExact)}\n` +
          `${percent(hits, summary.hits, isExact)} of the ${count(summary.hits, isExact)} shown`;
      },
      choose: (first, last) => ends(first, last).length && change({ [key]: ends(first, last).join("..") }),
    }),
    text(".axis", text("span", texts[min]), !isLinear && text("span", "powers of two"), text("span", texts[max])),
  ];
}

/**
 * @param {Summary} summary
 * @param {number} rank
 */
function valueRow({ field, key, counts, isExact, figure, hits }, rank) {
  const value = field.texts[rank], question = /^-?\w+$/.test(value) ? value : `=${value}`;
  const row = button(rank < field.available ? ".ranked" : ".ranked.unavailable", {
    key: `${key} ${rank}`,
    title: `${value}\n${percent(counts[rank], hits, isExact)} of the ${plural(hits, noun, isExact)} shown`,
    isOn: has(key, question),
    act: () => choose(key, question),
  }, text("span.clip.mono", value), text("span.number", figure(rank)));
  row.style.setProperty("--share", percent(counts[rank], hits));
  return row;
}

/**
 * @param {number} event
 * @param {Field} field
 * @param {import("selection").Selection} selection
 */
function chart(event, field, selection) {
  const key = fieldKey(event, field), { hits, held } = selection.events[event];
  const summary = { field, key, hits, ...selection.summary(field, held) }, { counts } = summary;
  const { ranks: listed, distinct } = commonest(counts, field.available, LISTED_VALUES);
  /** @type {number[]} */
  const finite = [];
  /** @type {number[]} */
  const others = [];
  if (field.isQuantity && distinct > LISTED_VALUES) {
    const numbers = numbersOf(field);
    for (let rank = 0; rank < field.available; rank++) {
      if (counts[rank]) (Number.isFinite(numbers[rank]) ? finite : others).push(rank);
    }
  }
  const missing = Array.from({ length: field.texts.length - field.available }, (_, at) => counts[field.available + at]);
  const reasons = commonest(missing, missing.length, LISTED_REASONS).ranks.map((at) => field.available + at);
  const rows = [...finite.length ? others : listed, ...reasons].map((rank) => valueRow(summary, rank));

  const question = textBox(`ask ${key}`, `Filter by ${key}`, field.isQuantity ? "5, 1..9, >0" : "value, ~part");
  question.value = setting(key) ?? "";
  question.onkeydown = (press) => {
    if (press.key === "Enter") change({ [key]: question.value.trim() });
  };
  return element(".chart", { "data-field": key },
    text(".title",
      element("h3.clip", { title: key }, text("b", field.name), text("span.muted", ` ${eventNames[event]}`)),
      question),
    finite.length > 0 && histogram(summary, finite, selection.hasWholeEvents ? field.spread : undefined),
    text(".list", rows),
    !finite.length && distinct > listed.length &&
      text("p.note", `The commonest of ${summary.isExact ? "" : "at least "}${plural(distinct, "value")}`));
}

/** @returns {import("dom").View} */
export function valuesView() {
  const { section, body, badge } = card("values", "Values"), pager = new Pager(12);
  const fields = data.events.flatMap((probe, event) =>
    probe.fields.filter((field) => !field.hasMembers || field.unavailable).map((field) => ({ event, field })));

  /** @param {import("selection").Selection} selection */
  function update(selection) {
    // A field that is being asked about stays, so that the question can be put right.
    const shown = fields.filter(({ event, field }) => selection.events[event].hits || setting(fieldKey(event, field)));
    fill(body, text(".charts", shown.slice(0, pager.limit).map(({ event, field }) => chart(event, field, selection))),
      !shown.length && text("p.note", "No hit that passes the filters has values."),
      pager.footer(shown.length, "field", () => update(selection)));
    badge.hidden = selection.isWhole;
  }
  return { section, update };
}
