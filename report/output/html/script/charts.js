// A row of bars, of which a stretch can be chosen: by dragging, or with the arrow keys, Shift and Enter.
import { element, text } from "dom";
import { describeOnHover, showTip } from "tooltip";

const SVG = "http://www.w3.org/2000/svg";

/**
 * @typedef {object} Bars
 * @property {string} label
 * @property {ArrayLike<number>} heights
 * @property {number} tallest
 * @property {(first: number, last: number) => string} describe
 * @property {(first: number, last: number) => void} choose
 */

/** @param {Bars} bars */
function drawing({ heights, tallest }) {
  const LOWEST = 0.035;
  const svg = document.createElementNS(SVG, "svg"), path = document.createElementNS(SVG, "path");
  const outlines = Array.from(heights, (height, at) =>
    (height ? `M${at + 0.06} 1v${-Math.max(LOWEST, height / tallest).toFixed(3)}h.88V1z` : ""));
  svg.setAttribute("viewBox", `0 0 ${heights.length} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  path.setAttribute("d", outlines.join(""));
  svg.append(path);
  return svg;
}

/** @param {Bars} bars */
export function barChart(bars) {
  const { length } = bars.heights, brush = text(".brush");
  const chart = element(".bars", {
    tabindex: 0, role: "slider", "aria-label": bars.label, "data-key": bars.label, "aria-valuemax": length - 1,
  }, drawing(bars), brush);
  let anchor = 0, cursor = 0, isDragging = false;

  /** @returns {[number, number]} */
  const stretch = () => [Math.min(anchor, cursor), Math.max(anchor, cursor)];

  /** @param {number} x */
  function barAt(x) {
    const { left, width } = chart.getBoundingClientRect();
    return Math.max(0, Math.min(length - 1, Math.floor(((x - left) / width) * length)));
  }

  /**
   * @param {number} bar
   * @param {boolean} keepsAnchor
   */
  function moveTo(bar, keepsAnchor) {
    cursor = Math.max(0, Math.min(length - 1, bar));
    if (!keepsAnchor) anchor = cursor;
    const [first, last] = stretch();
    brush.style.left = `${(100 * first) / length}%`;
    brush.style.width = `${(100 * (last + 1 - first)) / length}%`;
    chart.setAttribute("aria-valuenow", String(cursor));
  }

  chart.onpointerdown = (event) => {
    if (event.button) return;
    isDragging = true;
    chart.setPointerCapture(event.pointerId);
    moveTo(barAt(event.clientX), false);
  };
  chart.onpointermove = (event) => moveTo(barAt(event.clientX), isDragging);
  chart.onpointercancel = () => {
    isDragging = false;
  };
  chart.onpointerup = () => {
    if (!isDragging) return;
    isDragging = false;
    bars.choose(...stretch());
  };
  chart.onkeydown = (event) => {
    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -length, End: length };
    const move = moves[event.key];
    if (event.key === "Enter") bars.choose(...stretch());
    if (!move || event.altKey) return;
    event.preventDefault();
    moveTo(cursor + move, event.shiftKey);
    const { left, bottom } = brush.getBoundingClientRect(), description = bars.describe(...stretch());
    chart.setAttribute("aria-valuetext", description);
    showTip(description, left, bottom);
  };
  describeOnHover(chart, () => bars.describe(...stretch()));
  moveTo(0, false);
  return chart;
}

/**
 * @param {ArrayLike<number>} heights
 * @param {number} first
 * @param {number} last
 */
export const sumOf = (heights, first, last) => Array.from(heights).slice(first, last + 1).reduce((a, b) => a + b, 0);
