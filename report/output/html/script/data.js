// The JSON that the C files beside this folder write, and the hits that it holds, as columns.

/** @typedef {{min: string, p50: string, p99: string, max: string}} Spread */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {boolean} isMember
 * @property {boolean} hasMembers
 * @property {boolean} isQuantity
 * @property {number} unavailable of all hits, held or not
 * @property {string[]} texts the distinct values in order, and then the reasons why some are unavailable
 * @property {number} available how many of the texts are values
 * @property {number[]} column for each held hit of the event, its place in texts, or -1
 * @property {Spread} [spread] of all hits, where the page holds a sample
 * @property {boolean} [isRounded] the spread's percentiles are not exact
 * @property {number[]} [totals] of all hits, for each text; only where the values are few
 */

/**
 * @typedef {object} Probe a probe, or any other event
 * @property {string} name
 * @property {string} group
 * @property {string} spec
 * @property {number} hits
 * @property {number} period
 * @property {number} lost
 * @property {number} cutStacks
 * @property {boolean} [exact] false if its hits may differ from the executions of its line
 * @property {boolean} hasStacks
 * @property {boolean} hasChildren
 * @property {boolean} isInKeyOrder
 * @property {string[]} columns
 * @property {[text: string, rank: number][][]} rows
 * @property {Field[]} fields
 */

/** @typedef {{name: string, kind: "user" | "inline" | "kernel" | "key", file?: number, line?: number}} Frame */
/** @typedef {{name: string, path: string, found: boolean, newer: boolean, lines: [number, string][]}} SourceFile */
/** @typedef {{comm: string, host: string, tid: number, hits: number, firstTime: string}} Thread */

/**
 * @typedef {object} Report
 * @property {{name: string, host: string, damaged: boolean}[]} captures
 * @property {number} kept
 * @property {number} hits those that the command's filters left
 * @property {number} lost
 * @property {number} [observed] the share of the time for which the probes were in place
 * @property {boolean} countsBranches
 * @property {boolean} graphsPeriods
 * @property {boolean} isSample
 * @property {boolean} hasEveryGroup
 * @property {Probe[]} events
 * @property {[event: number, stack: number, hits: number, period: number, rows: number[]][]} groups
 * @property {Frame[]} frames
 * @property {number[]} stacks pairs of a frame and the stack that it is on, or -1
 * @property {SourceFile[]} files
 * @property {number} threadCount
 * @property {Thread[]} threads
 * @property {Record<"sincePrevious" | "group" | "thread" | "period" | "rare", number[]>} held
 * @property {string[]} [calls] the lines that `steps --format json` prints
 * @property {number} [callCount] with those that the page does not hold
 */

/** @type {Report} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const noun = data.countsBranches ? "branch" : "hit";

/** Hits that have the same event, stack and rows. `rows` has twice the index of each, plus 1 if it is a caller's. */
export const groups = data.groups.map(([event, stack, hits, period, rows]) => ({ event, stack, hits, period, rows }));

/** @typedef {(typeof groups)[number]} Group */

function readHits() {
  const { sincePrevious, group, thread } = data.held;
  const count = group.length, seen = data.events.map(() => 0);
  const time = new Float64Array(count), event = new Uint32Array(count), ordinal = new Uint32Array(count);
  let now = 0, duration = 0;
  for (let hit = 0; hit < count; hit++) {
    now += sincePrevious[hit];
    duration = Math.max(duration, now);
    time[hit] = now;
    event[hit] = groups[group[hit]].event;
    ordinal[hit] = seen[event[hit]]++;
  }
  return { count, duration, time, event, ordinal, group: Uint32Array.from(group), thread: Uint32Array.from(thread) };
}

/** In time order. A hit's ordinal is its place in the columns of its event's fields. */
export const held = readHits();

export const total = data.events.reduce((sum, event) => sum + event.hits, 0);
export const hasSeveralEvents = data.events.filter((event) => event.hits).length > 1;

/** What the address bar calls each event. */
export const eventNames = data.events.map((event) =>
  (data.events.some((other) => other !== event && other.name === event.name) ? `${event.group}:` : "") + event.name);

const hasSeveralHosts = new Set(data.threads.map((thread) => thread.host)).size > 1;

/** What the address bar calls each thread. */
export const threadNames = data.threads.map((thread) => thread.tid + (hasSeveralHosts ? `@${thread.host}` : ""));

/**
 * Innermost first.
 * @param {Group} group
 * @param {number} [limit]
 * @returns {Frame[]}
 */
export function framesOf(group, limit = Infinity) {
  const frames = [];
  for (let stack = group.stack; stack >= 0 && frames.length < limit; stack = data.stacks[2 * stack + 1]) {
    frames.push(data.frames[data.stacks[2 * stack]]);
  }
  return frames;
}

/**
 * "file:line", or nothing.
 * @param {Frame} frame
 */
export const placeOf = (frame) => (frame.file === undefined ? "" : `${data.files[frame.file].name}:${frame.line}`);
