// Draws the slices that page.cpp wrote. A frame takes a search for each pixel of each row in sight,
// however many slices there are. Times are in nanoseconds.
"use strict";

const element = (id) => document.getElementById(id);
const run = JSON.parse(element("slices").textContent);
const frame = element("timeline");
const canvas = frame.querySelector("canvas");
const pen = canvas.getContext("2d");
const [axisHeight, rowHeight, shortestView] = [22, 22, 20];
const [critical, failed, wait] = [1, 2, 4];
const span = Math.max(run.span, shortestView);
const view = { start: 0, length: span };
let gutter = 0;

function unpack(lane, numbers, depth) {
  const count = numbers.length / 4;
  const row = { name: depth ? "" : lane.name, tasks: lane.tasks, numbers, count };
  [row.starts, row.ends] = [new Float64Array(count), new Float64Array(count)];
  // The time of the slices before each, and of the critical ones among those.
  [row.busy, row.criticalBusy] = [new Float64Array(count + 1), new Float64Array(count + 1)];
  for (let i = 0, start = 0; i < count; ++i) {
    const duration = numbers[4 * i + 1];
    row.starts[i] = start += numbers[4 * i];
    row.ends[i] = Math.max(start + duration, i ? row.ends[i - 1] : 0);
    row.busy[i + 1] = row.busy[i] + duration;
    row.criticalBusy[i + 1] = row.criticalBusy[i] + (has(row, i, critical) ? duration : 0);
  }
  return row;
}
const has = (row, i, flag) => row.tasks && (row.numbers[4 * i + 3] & flag) !== 0;
const labelOf = (row, i) => run.labels[row.numbers[4 * i + 2]];
const rows = run.lanes.flatMap((lane) => lane.rows.map((each, depth) => unpack(lane, each, depth)));

/** The place of the first of the sorted `times` that is after `time`. */
function firstAfter(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** `step` is the least difference that has to show. */
function showTime(time, step = time / 100) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [size, unit] = units.find(([each]) => time >= each) ?? [1, "ns"];
  const decimals = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return `${(time / size).toFixed(Math.max(decimals, 0))} ${unit}`;
}

const plotWidth = () => Math.max(frame.clientWidth - gutter, 1);
const toPixel = (time) => gutter + ((time - view.start) / view.length) * plotWidth();
const toTime = (x) => view.start + ((x - gutter) / plotWidth()) * view.length;

function writeWithin(text, left, right, middle) {
  pen.save();
  pen.beginPath();
  pen.rect(left, middle - rowHeight / 2, right - left, rowHeight);
  pen.clip();
  pen.fillText(text, left, middle);
  pen.restore();
}

function drawRow(row, top, colours) {
  const onlyCritical = element("critical").checked;
  const right = frame.clientWidth;
  const paint = (i, left, width, strength) => {
    const own = row.tasks ? `name${labelOf(row, i)[2]}` : "transfer";
    pen.fillStyle = colours(has(row, i, failed) ? "failed" : has(row, i, wait) ? "wait" : own);
    pen.globalAlpha = strength;
    pen.fillRect(left, top + 2, width, rowHeight - 4);
  };
  for (let i = firstAfter(row.ends, view.start - 1); i < row.count; ) {
    const left = Math.max(toPixel(row.starts[i]), gutter);
    const width = Math.min(toPixel(row.ends[i]), right) - left;
    if (left >= right) break;
    if (width >= 2) {
      paint(i, left, width - 0.5, onlyCritical && !has(row, i, critical) ? 0.15 : 1);
      pen.fillStyle = "#10151c";
      if (width > 30) writeWithin(labelOf(row, i)[0], left + 3, left + width - 3, top + rowHeight / 2);
      ++i;
      continue;
    }
    // The slices that end within this pixel share it. It is as strong as they are dense.
    const x = Math.floor(left);
    const next = Math.max(firstAfter(row.ends, toTime(x + 1)), i + 1);
    const sums = onlyCritical ? row.criticalBusy : row.busy;
    const density = Math.min(((sums[next] - sums[i]) / view.length) * plotWidth(), 1);
    const typical = firstAfter(row.busy, (row.busy[i] + row.busy[next]) / 2) - 1;
    const strength = onlyCritical && density === 0 ? 0.15 : 0.35 + 0.65 * density;
    paint(Math.min(Math.max(typical, i), next - 1), x, Math.max(width, 1), strength);
    i = next;
  }
  pen.globalAlpha = 1;
}

function drawAxis(colours) {
  const roughly = (view.length / plotWidth()) * 110;
  const power = 10 ** Math.floor(Math.log10(roughly));
  const step = Math.max(power * [1, 2, 5, 10].find((each) => each * power >= roughly), 1);
  pen.fillStyle = colours("paper");
  pen.fillRect(0, 0, frame.clientWidth, axisHeight);
  pen.fillStyle = colours("faint");
  for (let i = Math.ceil(view.start / step); i * step <= view.start + view.length; ++i) {
    pen.fillRect(Math.round(toPixel(i * step)), 4, 1, axisHeight - 4);
    pen.fillText(showTime(i * step, step), toPixel(i * step) + 4, axisHeight / 2);
  }
}

function draw() {
  element("rows").style.height = `${axisHeight + rows.length * rowHeight}px`;
  const [width, height] = [frame.clientWidth, frame.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const longest = rows.reduce((most, row) => (row.name.length > most.length ? row.name : most), "");
  gutter = Math.round(Math.min(pen.measureText(longest).width + 20, width / 3));
  const style = getComputedStyle(document.documentElement);
  const known = {};
  const colours = (name) => (known[name] ??= style.getPropertyValue(`--${name}`));

  for (let i = Math.floor(frame.scrollTop / rowHeight); i < rows.length; ++i) {
    const top = axisHeight + i * rowHeight - frame.scrollTop;
    if (top >= height) break;
    pen.fillStyle = colours(i % 2 ? "paper" : "band");
    pen.fillRect(0, top, width, rowHeight);
    pen.fillStyle = colours("ink");
    writeWithin(rows[i].name, 6, gutter - 6, top + rowHeight / 2);
    drawRow(rows[i], top, colours);
  }
  drawAxis(colours);
  const [from, to] = [view.start, view.start + view.length].map((t) => showTime(t, view.length / 100));
  element("range").textContent = `${from} to ${to}`;
}

function show(start, length) {
  view.length = length;
  view.start = Math.min(Math.max(start, 0), span - length);
  draw();
}

function zoom(factor, fixed = view.start + view.length / 2) {
  const length = Math.min(Math.max(view.length * factor, shortestView), span);
  show(fixed - ((fixed - view.start) * length) / view.length, length);
}

function describeAt(x, y) {
  const row = rows[Math.floor((y + frame.scrollTop - axisHeight) / rowHeight)];
  if (!row || x < gutter || y < axisHeight) return "";
  let i = firstAfter(row.ends, toTime(x));
  if (i === row.count || row.starts[i] > toTime(x + 2)) --i;
  if (i < 0 || row.ends[i] < toTime(x - 2)) return "";
  const [name, source] = labelOf(row, i);
  const duration = row.numbers[4 * i + 1];
  return [
    name,
    source !== name && source,
    `${showTime(duration)}, from ${showTime(row.starts[i], duration / 10)}`,
    !row.tasks && `${row.numbers[4 * i + 3].toLocaleString("en")} bytes`,
    has(row, i, critical) && "on the critical path",
    has(row, i, failed) && "it did not succeed",
  ].filter(Boolean).join("\n");
}

let held = null;
canvas.onpointerdown = (event) => {
  held = toTime(event.offsetX);
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointerup = canvas.onpointercancel = () => (held = null);
canvas.onpointerleave = () => (element("tip").hidden = true);
canvas.onpointermove = (event) => {
  if (held !== null) show(view.start + held - toTime(event.offsetX), view.length);
  const tip = element("tip");
  tip.textContent = held === null ? describeAt(event.offsetX, event.offsetY) : "";
  tip.hidden = !tip.textContent;
  tip.style.left = "0";
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${event.clientY + 16}px`;
};
// Over the names, the wheel scrolls the rows.
canvas.addEventListener("wheel", (event) => {
  if (event.offsetX < gutter) return;
  event.preventDefault();
  const pixels = event.deltaMode ? 30 : 1;
  view.start += (event.deltaX * pixels * view.length) / plotWidth();
  zoom(Math.exp((event.deltaY * pixels) / 300), toTime(event.offsetX));
}, { passive: false });

const move = (share) => show(view.start + share * view.length, view.length);
const keys = {
  "+": () => zoom(1 / 2),
  "=": () => zoom(1 / 2),
  "-": () => zoom(2),
  ArrowLeft: () => move(-1 / 8),
  ArrowRight: () => move(1 / 8),
};
onkeydown = (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.();
};
element("zoom-in").onclick = keys["+"];
element("zoom-out").onclick = keys["-"];
element("zoom-all").onclick = () => show(0, span);
element("critical").onchange = frame.onscroll = onresize = draw;
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
draw();
