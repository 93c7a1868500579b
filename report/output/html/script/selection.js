// The hits that pass the filters, and the sums over them that several views need.
import { data, eventNames, groups, held } from "data";
import { count } from "format";
import { ownWeights, sampleWeights } from "weights";

/** @typedef {import("data").Field} Field */
/** @typedef {import("filters").Filter} Filter */
/** @typedef {{counts: ArrayLike<number>, isExact: boolean, figure: (rank: number) => string}} Summary */

/** A value that a sample has once may well be the only one of its kind, so it is not scaled up. */
const FEWEST_TO_ESTIMATE = 10;

/** @param {Filter[]} filters */
function passingHits(filters) {
  const passes = groups.map((group) => filters.every((filter) => filter.ofGroup?.(group) ?? true));
  const hits = new Uint32Array(held.count);
  let length = 0;
  for (let hit = 0; hit < held.count; hit++) if (passes[held.group[hit]]) hits[length++] = hit;
  for (const { ofHit } of filters) {
    if (!ofHit) continue;
    const before = length;
    length = 0;
    for (let at = 0; at < before; at++) if (ofHit(hits[at])) hits[length++] = hits[at];
  }
  return hits.subarray(0, length);
}

export class Selection {
  /** @param {Filter[]} filters */
  constructor(filters) {
    this.filters = filters;
    /** The held hits that pass, in time order. */
    this.hits = passingHits(filters);

    /** No hit that passes is missing, so every figure is exact. */
    this.isWhole = !data.isSample || filters.some((filter) => filter.isHeldWhole);
    /** The figures of groups, which are those of stacks, lines and rows, are exact. */
    this.hasExactGroups = this.isWhole || (data.hasEveryGroup && filters.every((filter) => !filter.ofHit));
    /** Each event has all of its hits or none. */
    this.hasWholeEvents = filters.every((filter) => filter.key === "probe");
    this.hasExactEvents = this.hasExactGroups || this.hasWholeEvents;

    const weights = this.isWhole ? ownWeights : sampleWeights;
    this.weights = weights.hits;
    this.groupHits = new Float64Array(groups.length);
    this.groupPeriods = new Float64Array(groups.length);
    /** @type {{hits: number, period: number, held: number[]}[]} */
    this.events = data.events.map(() => ({ hits: 0, period: 0, held: [] }));
    for (let at = 0; at < this.hits.length; at++) {
      const hit = this.hits[at];
      this.groupHits[held.group[hit]] += weights.hits[hit];
      this.groupPeriods[held.group[hit]] += weights.period[hit];
      this.events[held.event[hit]].held.push(hit);
    }
    groups.forEach((group, index) => {
      this.events[group.event].hits += this.groupHits[index];
      this.events[group.event].period += this.groupPeriods[index];
    });
    // A sample may have nothing of a small event, and its weights add up with rounding errors.
    data.events.forEach((event, index) => {
      const isWhole = this.hasWholeEvents && filters.every((filter) => filter.value === eventNames[index]);
      if (isWhole) Object.assign(this.events[index], { hits: event.hits, period: event.period });
    });
    this.total = this.events.reduce((sum, event) => sum + event.hits, 0);
    /** @type {Map<Field, Summary>} Those of all passing hits of an event. */
    this.eventSummaries = new Map();
  }

  /**
   * How many of some hits of one event have each of a field's texts.
   * @param {Field} field
   * @param {number[]} hits
   * @returns {Summary}
   */
  summary(field, hits) {
    if (!hits.length || hits.length < this.events[held.event[hits[0]]].held.length) return this.countTexts(field, hits);
    const { totals } = field;
    const summary = this.eventSummaries.get(field) ?? (totals && this.hasWholeEvents
      ? { counts: totals, isExact: true, figure: (/** @type {number} */ rank) => count(totals[rank]) }
      : this.countTexts(field, hits));
    this.eventSummaries.set(field, summary);
    return summary;
  }

  /**
   * @param {Field} field
   * @param {number[]} hits
   * @returns {Summary}
   */
  countTexts({ texts, column }, hits) {
    const { weights, isWhole } = this, { ordinal } = held;
    const counts = new Float64Array(texts.length), seen = new Uint32Array(texts.length);
    for (let at = 0; at < hits.length; at++) {
      const rank = column[ordinal[hits[at]]];
      if (rank < 0) continue;
      counts[rank] += weights[hits[at]];
      seen[rank]++;
    }
    /** @param {number} rank */
    const figure = (rank) =>
      (isWhole || seen[rank] >= FEWEST_TO_ESTIMATE ? count(counts[rank], isWhole) : `≥${seen[rank]}`);
    return { counts, isExact: isWhole, figure };
  }
}

/**
 * The places of the largest counts among the first `end`, largest first, and how many of those counts are not zero.
 * @param {ArrayLike<number>} counts
 * @param {number} end
 * @param {number} limit
 */
export function commonest(counts, end, limit) {
  /** @type {number[]} */
  const ranks = [];
  let distinct = 0;
  for (let rank = 0; rank < end; rank++) {
    if (!counts[rank]) continue;
    distinct++;
    let at = ranks.length;
    while (at && counts[ranks[at - 1]] < counts[rank]) at--;
    if (at === limit) continue;
    ranks.splice(at, 0, rank);
    if (ranks.length > limit) ranks.pop();
  }
  return { ranks, distinct };
}
