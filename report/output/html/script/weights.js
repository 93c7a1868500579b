// How many hits each held hit stands for. In a sample, the weights add up to the exact total of each group, or where
// the groups are too many to hold, of each event.
import { data, groups, held } from "data";

const stratumOf = data.hasEveryGroup ? held.group : held.event;

/** @type {{hits: number, period: number}[]} */
const strata = data.hasEveryGroup ? groups : data.events;

/**
 * Scales what the held hits have to what all hits have. A rare hit stands for itself, unless there is no other.
 * @param {Float64Array} own
 * @param {"hits" | "period"} figure
 */
function scaled(own, figure) {
  if (!data.isSample) return own;
  const isRare = new Uint8Array(held.count);
  const ofRare = new Float64Array(strata.length), ofDrawn = new Float64Array(strata.length);
  for (const hit of data.held.rare) isRare[hit] = 1;
  own.forEach((amount, hit) => {
    (isRare[hit] ? ofRare : ofDrawn)[stratumOf[hit]] += amount;
  });
  return own.map((amount, hit) => {
    const stratum = stratumOf[hit], whole = strata[stratum][figure];
    if (!ofDrawn[stratum]) return amount && (amount * whole) / ofRare[stratum];
    return isRare[hit] ? amount : (amount * (whole - ofRare[stratum])) / ofDrawn[stratum];
  });
}

const ones = new Float64Array(held.count).fill(1);

/** For hits that stand for no others. */
export const ownWeights = { hits: ones, period: data.held.period.length ? Float64Array.from(data.held.period) : ones };

export const sampleWeights = { hits: scaled(ownWeights.hits, "hits"), period: scaled(ownWeights.period, "period") };
