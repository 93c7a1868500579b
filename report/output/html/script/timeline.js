// Each thread's hits over time. The axis spans the chosen stretch, so that it can be narrowed again.
import { barChart, sumOf } from "charts";
import { data, held, noun, threadNames } from "data";
import { button, card, fill, Pager, text } from "dom";
import { parseStretch } from "filters";
import { count, duration, plural } from "format";
import { change, choose, has, setting } from "state";

const SLICES = 100;

/**
 * @param {import("selection").Selection} selection
 * @param {number} from
 * @param {number} step
 * @param {number[]} shown the threads that get tracks of their own
 */
function sliceHits({ hits, weights }, from, step, shown) {
  const all = new Float64Array(SLICES), others = new Float64Array(SLICES), tracks = data.threads.map(() => others);
  for (const thread of shown) tracks[thread] = new Float64Array(SLICES);
  for (let at = 0; at < hits.length; at++) {
    const hit = hits[at], slice = Math.floor((held.time[hit] - from) / step);
    all[slice] += weights[hit];
    tracks[held.thread[hit]][slice] += weights[hit];
  }
  return { all, tracks };
}

/** @param {import("selection").Selection} selection */
function hitsByThread({ hits, weights, filters }) {
  if (!filters.length) return data.threads.map((thread) => thread.hits);
  const sums = data.threads.map(() => 0);
  for (let at = 0; at < hits.length; at++) sums[held.thread[hits[at]]] += weights[hits[at]];
  return sums;
}

/** @returns {import("dom").View} */
export function timelineView() {
  const { section, body, badge } = card("timeline", "Timeline"), pager = new Pager(12);

  /** @param {import("selection").Selection} selection */
  function update(selection) {
    const { isWhole } = selection, [from, to] = parseStretch(setting("time") ?? `0..${held.duration + 1}`);
    const step = Math.max(1, Math.ceil((to - from) / SLICES)), sums = hitsByThread(selection);
    const busiest = [...sums.keys()].filter((thread) => sums[thread]).sort((a, b) => sums[b] - sums[a] || a - b);
    const shown = busiest.slice(0, pager.limit), { all, tracks } = sliceHits(selection, from, step, shown);
    const tallest = shown.reduce((most, thread) => Math.max(most, ...tracks[thread]), 0);
    /** @param {number} slice */
    const startOf = (slice) => Math.min(to, from + slice * step);

    /**
     * @param {string} label
     * @param {Float64Array} heights
     * @param {number} top
     */
    const track = (label, heights, top) => barChart({
      label,
      heights,
      tallest: top,
      describe: (first, last) => `${duration(startOf(first), step)} to ${duration(startOf(last + 1), step)}\n` +
        plural(sumOf(heights, first, last), noun, isWhole),
      choose: (first, last) => startOf(first) < to && change({ time: `${startOf(first)}..${startOf(last + 1)}` }),
    });

    /** @param {number} thread */
    function threadRow(thread) {
      const name = threadNames[thread], { comm } = data.threads[thread];
      const bars = track(`Timeline of thread ${name}`, tracks[thread], tallest);
      const options = { key: name, title: comm, isOn: has("thread", name), act: () => choose("thread", name) };
      bars.tabIndex = -1;
      return text(".track", button(".link.clip.mono", options, comm, text("span.muted", ` ${name}`)),
        text("span.number", count(sums[thread], isWhole || !selection.filters.length)), bars);
    }

    const ticks = [0, 0.5, 1].map((part) => text("span", duration(from + part * step * SLICES, step)));
    badge.hidden = isWhole;
    fill(body,
      text(".track.all", text("span", "All threads"),
        text("span.number", count(selection.total, selection.hasExactEvents)),
        track("Timeline", all, Math.max(...all))),
      text(".track", text(".axis", ticks)),
      text(".list", shown.map(threadRow)),
      pager.footer(busiest.length, "thread", () => update(selection)));
  }
  return { section, update };
}
