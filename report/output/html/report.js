// Draws the JSON that html.c writes. Strings from a capture only ever become text nodes, never markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

// Building blocks

// The selector is "tag.class.class". Properties that start with "--" are style variables. Falsy children are skipped.
function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag || "div");
  if (classes.length) made.className = classes.join(" ");
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("--")) made.style.setProperty(name, value);
    else made[name] = value;
  }
  for (const child of children.flat(2)) if (child) made.append(child);
  return made;
}

const text = (selector, ...children) => element(selector, {}, ...children);
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
const most = (items, amount) => items.reduce((top, item) => Math.max(top, amount(item)), 0);
const grouping = new Intl.NumberFormat("en-US");
const count = (number) => grouping.format(number);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
const contains = (haystack, needle) => haystack.toLowerCase().includes(needle.toLowerCase());

function duration(nanoseconds) {
  const units = [[3600e9, "h"], [60e9, "min"], [1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];
  const [size, name] = units.find(([least]) => nanoseconds >= least) ?? [1, "ns"];
  return `${Number((nanoseconds / size).toPrecision(3))} ${name}`;
}

function card(id, title, controls, ...content) {
  return element("section.card", { id, ariaLabel: title }, text(".heading", text("h2", title), controls), ...content);
}

function searchBox(placeholder, oninput) {
  return element("input", { type: "search", placeholder, ariaLabel: placeholder, oninput });
}

// Calls show with the first item now, and with another whenever it is chosen.
function chooser(label, items, describe, show) {
  const select = element("select", { ariaLabel: label, onchange: () => show(items[select.selectedIndex]) },
    items.map((item) => text("option", describe(item))));
  show(items[0]);
  return items.length > 1 ? select : text("span.muted.mono", describe(items[0]));
}

// An element with a tip() function gets a tooltip.
function followPointer(tip) {
  document.addEventListener("mousemove", (event) => {
    tip.hidden = !event.target.tip;
    if (tip.hidden) return;
    tip.textContent = event.target.tip(event);
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 4)}px`;
  });
}

// Summary

const unavailableIn = (event) => sum(event.fields, (field) => field.unavailable);

function summary() {
  const tile = (label, value, isBad) => text(isBad ? ".tile.bad" : ".tile", text("div", label), text("strong", value));
  const unavailable = sum(data.events, unavailableIn);
  const cut = sum(data.events, (event) => event.cutStacks);
  return element("section", { id: "summary" },
    text(".tiles",
      tile("Hits kept", count(data.kept)),
      tile("Hits lost", count(data.lost), data.lost),
      data.hits < data.kept && tile("Left by the filters", count(data.hits)),
      tile("Unavailable values", count(unavailable)),
      cut && tile("Stacks cut short", count(cut)),
      tile("Threads", count(data.timeline.threadCount)),
      tile("Duration", duration(data.timeline.duration))),
    data.captures.filter((capture) => capture.damaged).map((capture) =>
      text("p.warning", `${capture.name} is damaged or cut short. This is the part that could be read.`)));
}

function events() {
  const row = (event) => text("tr",
    text("td.mono", event.name),
    text("td.mono.muted", event.spec),
    text("td.number", count(event.hits)),
    text(event.lost ? "td.number.bad" : "td.number", count(event.lost)),
    text("td.number", count(unavailableIn(event))));
  const headings = [text("th", "Event"), text("th", "Spec"),
    ...["Hits", "Lost", "Unavailable"].map((name) => text("th.number", name))];
  return card("events", "Events", null,
    text(".scroll", text("table.rows", text("thead", text("tr", headings)), text("tbody", data.events.map(row)))));
}

// Table

function tableColumns(event) {
  const share = (name, key) => ({
    name, isFigure: true, order: (row) => row[key],
    cell: (row) => element("td.number.share", { "--share": `${row[key]}%` }, percent(row[key], 100)),
  });
  const hits = {
    name: "Hits", isFigure: true, order: (row) => row.hits, cell: (row) => text("td.number", count(row.hits)),
  };
  const keys = event.columns.map((name, index) => ({
    name, order: (row) => row.cells[index][1],
    cell: (row) => element("td.mono", { title: row.cells[index][0] }, row.cells[index][0]),
  }));
  const shares = event.hasChildren ? [share("Children", "children"), share("Self", "self")] : [share("Share", "self")];
  return [...shares, hits, ...keys];
}

function table() {
  const PAGE = 200;
  const head = text("tr"), body = text("tbody"), note = text("p.note");
  const filter = searchBox("Filter rows", () => draw(PAGE));
  let event, columns, sortedBy, direction;

  function heading(column) {
    const onclick = () => {
      direction = column === sortedBy ? -direction : column.isFigure ? -1 : 1;
      sortedBy = column;
      draw(PAGE);
    };
    const ariaSort = column !== sortedBy ? null : direction > 0 ? "ascending" : "descending";
    return element(column.isFigure ? "th.number" : "th", { onclick, ariaSort }, text("button", column.name));
  }

  function draw(limit) {
    const rows = event.rows.filter((row) => row.cells.some(([cell]) => contains(cell, filter.value)) || !filter.value);
    if (sortedBy) rows.sort((a, b) => direction * (sortedBy.order(a) - sortedBy.order(b)));
    head.replaceChildren(...columns.map(heading));
    body.replaceChildren(...rows.slice(0, limit).map((row) => text("tr", columns.map((column) => column.cell(row)))));
    const isPart = event.rowCount > event.rows.length;
    note.replaceChildren(text("span",
      `${count(Math.min(limit, rows.length))} of ${plural(event.rowCount, "row")}. `,
      isPart && `This page holds the first ${count(event.rows.length)}. `,
      rows.length > limit && element("button.button", { onclick: () => draw(Infinity) }, "Show more")));
  }

  const withRows = data.events.filter((each) => each.rows.length);
  if (!withRows.length) return null;
  const choice = chooser("Event", withRows, (each) => each.name, (chosen) => {
    [event, columns, sortedBy] = [chosen, tableColumns(chosen), null];
    draw(PAGE);
  });
  return card("table", "Table", [choice, filter], text(".scroll", text("table.rows", text("thead", head), body)), note);
}

// Flame graph

function flameTree({ nodes, labels, total }) {
  const root = { name: "all", kind: "key", amount: total, depth: 0, children: [] };
  const path = [root];
  for (let at = 0; at < nodes.length; at += 3) {
    const [depth, label, amount] = nodes.slice(at, at + 3);
    const [name, kind] = labels[label];
    path[depth] = { name, kind, amount, depth, parent: path[depth - 1], children: [] };
    path[depth - 1].children.push(path[depth]);
  }
  return root;
}

// Stacks may be deeper than the browser lets a function recurse. visit says whether to go on into the children.
function walk(top, visit) {
  for (const pending = [[top, 0]]; pending.length;) {
    let [node, offset] = pending.pop();
    if (!visit(node, offset)) continue;
    for (const child of node.children) {
      pending.push([child, offset]);
      offset += child.amount;
    }
  }
}

function shadeOf(name) {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 1009;
  return hash / 1009;
}

function flame() {
  const NARROWEST = 0.0008, NARROWEST_NAMED = 0.02; // of the width
  const root = flameTree(data.flame);
  const canvas = text(".flames"), found = text("span.muted");
  const search = searchBox("Search functions", () => zoom(focus));
  const reset = element("button.button", { onclick: () => zoom(root) }, "Reset zoom");
  const matches = (node) => search.value && node !== root && contains(node.name, search.value);
  const rowsDown = (rows) => `calc(${rows} * var(--frame-height))`;
  let focus;

  function frame(node, left, width) {
    const tip = () => `${node.name}${node.kind === "inline" ? " (inline)" : ""}\n` +
      `${count(node.amount)} ${data.flame.unit}, ${percent(node.amount, root.amount)}`;
    const made = element(`.frame.${node.kind}`, { tip, onclick: () => zoom(node), "--shade": shadeOf(node.name) },
      width >= NARROWEST_NAMED && node.name);
    made.classList.toggle("found", Boolean(matches(node)));
    made.classList.toggle("ancestor", node.depth < focus.depth);
    Object.assign(made.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: rowsDown(node.depth) });
    return made;
  }

  function matchedAmount() {
    let amount = 0;
    walk(root, (node) => {
      if (matches(node)) amount += node.amount;
      return !matches(node);
    });
    return amount;
  }

  function zoom(node) {
    const frames = [];
    let deepest = 0;
    focus = node;
    for (let above = focus.parent; above; above = above.parent) frames.unshift(frame(above, 0, 1));
    walk(focus, (each, offset) => {
      if (each.amount < NARROWEST * focus.amount) return false;
      deepest = Math.max(deepest, each.depth);
      return frames.push(frame(each, offset / focus.amount, each.amount / focus.amount));
    });
    canvas.replaceChildren(text("div", frames));
    canvas.style.height = rowsDown(deepest + 1);
    found.textContent = search.value && `${percent(matchedAmount(), root.amount)} match`;
    reset.disabled = focus === root;
  }

  if (!root.children.length) return null;
  const legend = [["user", "user"], ["inline", "inlined"], ["kernel", "kernel"]]
    .filter(([kind]) => data.flame.labels.some((label) => label[1] === kind))
    .map(([kind, name]) => text("span.legend", text(`i.${kind}`), name));
  zoom(root);
  return card("flame", "Flame graph", [legend, found, search, reset], text(".scroll", canvas));
}

// Source

const timesSeen = (value) => `${value.exact ? "" : "\u2265"}${count(value.hits)}`;

function valueChips(field) {
  const chip = (value) =>
    element("span.chip.clip", { title: value.text }, value.text, text("span.muted", ` \u00d7${timesSeen(value)}`));
  return text("div", text("b", field.name), field.commonest.values.map(chip), field.commonest.more && " \u2026");
}

function sourceRows(file, showsCalls) {
  const hottest = { own: most(file.lines, (line) => line.own ?? 0), calls: most(file.lines, callsAt) };
  const level = (amount, top) => (amount ? 0.15 + (0.85 * amount) / top : 0);
  const heat = (amount, top) => element("td.number.heat", { "--level": level(amount, top) }, amount && count(amount));
  const indent = () => element("td", { colSpan: showsCalls ? 3 : 2 });
  return file.lines.flatMap((line, index) => [
    index && line.line > file.lines[index - 1].line + 1 && text("tr.gap", indent(), text("td", "\u22ef")),
    element(line.through ? "tr.hot" : "tr", { "--level": level(line.own, hottest.own) || 0.3, hits: line.own },
      heat(line.own, hottest.own), showsCalls && heat(callsAt(line), hottest.calls),
      text("td.number.muted", String(line.line)), text("td.code", line.code)),
    line.fields && text("tr.values", indent(), text("td", line.fields.map(valueChips))),
  ]);
}

function callsAt(line) {
  return (line.through ?? 0) - (line.own ?? 0);
}

function source() {
  const weight = (file, key) => sum(file.lines, (line) => line[key] ?? 0);
  const files = [...data.sources].sort((a, b) =>
    b.found - a.found || weight(b, "own") - weight(a, "own") || weight(b, "through") - weight(a, "through"));
  const pane = text(".scroll"), note = text("p.note");

  function scrollToHottest() {
    const rows = [...pane.querySelectorAll("tr.hot")];
    const hottest = rows.reduce((a, b) => (b.hits > a.hits ? b : a));
    pane.scrollTop = hottest.offsetTop - pane.clientHeight / 3;
  }

  function show(file) {
    const showsCalls = file.lines.some(callsAt);
    const headings = ["Hits", showsCalls && "In calls", "Line"].map((name) => name && text("th.number", name));
    pane.replaceChildren(text("table.source",
      text("thead", text("tr", headings, text("th"))), text("tbody", sourceRows(file, showsCalls))));
    note.replaceChildren(text("span",
      !file.found && "This file was not found. --source says where to look.",
      file.newer && text("span.bad", "This file is newer than the binary, so its lines may have moved.")));
    requestAnimationFrame(scrollToHottest);
  }

  if (!files.length) return null;
  return card("source", "Source", chooser("File", files, (file) => file.name, show), pane, note);
}

// Timeline

function track(thread, tallest) {
  const SLICE_WIDTH = 16, HEIGHT = 60, LOWEST = 3;
  const slices = thread.slices, sliceTime = data.timeline.duration / slices.length;
  const canvas = element("canvas", { width: SLICE_WIDTH * slices.length, height: HEIGHT });
  canvas.tip = (event) => {
    const slice = Math.min(slices.length - 1, Math.floor((event.offsetX / canvas.clientWidth) * slices.length));
    return `${duration(slice * sliceTime)} to ${duration((slice + 1) * sliceTime)}\n${plural(slices[slice], "hit")}`;
  };
  const pen = canvas.getContext("2d");
  pen.fillStyle = getComputedStyle(document.body).getPropertyValue("--bar");
  slices.forEach((hits, slice) => {
    const height = hits && Math.max(LOWEST, (HEIGHT * hits) / tallest);
    pen.fillRect(slice * SLICE_WIDTH, HEIGHT - height, SLICE_WIDTH - 2, height);
  });
  return canvas;
}

function timeline() {
  const { threads, others, threadCount } = data.timeline;
  const tallest = most(threads, (thread) => Math.max(...thread.slices));
  const host = (thread) => (data.captures.length > 1 && thread.host ? ` on ${thread.host}` : "");
  const row = (thread, top, ...name) =>
    [text(".clip.mono", name), text(".number.muted", count(thread.hits)), track(thread, top)];
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) => text("span", duration(data.timeline.duration * part)));
  if (!tallest) return null;
  return card("timeline", "Timeline", text("span.legend", `full height is ${plural(tallest, "hit")} in a slice`),
    text(".scroll", text(".tracks",
      threads.map((thread) => row(thread, tallest, thread.comm, text("span.muted", ` ${thread.tid}${host(thread)}`))),
      others && row(others, Math.max(...others.slices), plural(threadCount - threads.length, "other thread")),
      text(".axis", ticks))));
}

// Fields

function histogram({ buckets, ...figures }) {
  const AXIS_CHARACTERS = 36;
  const tallest = most(buckets, (bucket) => bucket.hits);
  const bar = (bucket) => element("div", {
    "--share": `${bucket.hits && Math.max(1.5, (100 * bucket.hits) / tallest)}%`,
    tip: () => `${bucket.from} \u2264 value < ${bucket.to}\n${plural(bucket.hits, "hit")}`,
  });
  const stride = Math.ceil((buckets.length * (most(buckets, (bucket) => bucket.from.length) + 2)) / AXIS_CHARACTERS);
  const hasTick = (index) => index % stride === 0 && index + stride / 2 < buckets.length;
  const tick = (bucket, index) => text("span", hasTick(index) && bucket.from);
  return [
    text(".figures", Object.entries(figures).map(([name, value]) => [name, text("b", value), " "])),
    text(".histogram", buckets.map(bar)),
    text(".ticks", buckets.map(tick)),
  ];
}

function ranking({ values, more }, hits) {
  const row = (value) => [
    element("code.clip", { title: value.text, "--share": percent(value.hits, hits) }, value.text),
    text(".number", timesSeen(value)),
  ];
  return [text(".figures", more ? "the commonest values" : "every value"), text(".ranking", values.map(row))];
}

function fields() {
  const chart = (event, field) => text(".chart",
    text("h3.clip", text("span.muted", `${event.name}.`), field.name),
    field.numbers && field.commonest.more ? histogram(field.numbers) : ranking(field.commonest, field.hits),
    field.reasons.values.map((reason) => text("p.note", `${timesSeen(reason)} unavailable: ${reason.text}`)));
  const charts = data.events.flatMap((event) => event.fields.map((field) => chart(event, field)));
  return charts.length ? card("fields", "Values", null, text(".charts", charts)) : null;
}

// The page

function page() {
  const names = data.captures.map((capture) => capture.name).join(", ");
  const origins = data.captures.map((capture) => capture.name + (capture.host ? ` from ${capture.host}` : ""));
  const pair = [fields(), timeline()];
  if (pair.every(Boolean)) pair.forEach((section) => section.classList.add("half"));
  const cards = [flame(), ...pair, source(), table(), events()].filter(Boolean);
  const links = cards.map((section) => element("a", { href: `#${section.id}` }, section.ariaLabel));
  const logo = text("h1", "line", text("span", "probe"));
  const tip = element("div", { id: "tip", hidden: true });

  document.title = `${names} \u2013 lineprobe`;
  document.body.append(
    text("header", text("div", logo, text(".clip", origins.join(", ")), text("nav", links))),
    text("main", summary(), cards),
    tip);
  followPointer(tip);
}

page();
