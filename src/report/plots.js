// Plots one field: the stock exe's frames as dots, and the patched exe's ticks as a line.
"use strict";

const PLOT = { width: 264, height: 150, left: 46, right: 12, top: 26, bottom: 22 };

function element(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

// Gives the chart, and a function that moves its cursor to a frame.
function chart(thing, field, ratio) {
  const values = [...field.stock, ...field.patched].filter((value) => value !== null);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [floor, end] = [PLOT.height - PLOT.bottom, PLOT.width - PLOT.right];
  const x = (frames) => PLOT.left + (frames / field.stock.length) * (end - PLOT.left);
  const y = (value) => floor - ((value - low) / (high - low || 1)) * (floor - PLOT.top);
  const step = (value, tick) =>
    value === null ? "" : `${(field.patched[tick - 1] ?? null) === null ? "M" : "L"}${x(tick / ratio)} ${y(value)}`;
  const radius = Math.min(2.6, Math.max(0.8, (x(1) - x(0)) / 3));
  const dot = (value, frame) => (value === null ? [] : element("circle", { cx: x(frame), cy: y(value), r: radius }));
  const label = (left, top, anchor, text) => element("text", { x: left, y: top, "text-anchor": anchor }, text);
  const cursor = element("line", { y1: PLOT.top - 6, y2: floor + 4 });
  const moveCursor = (frame) => {
    const frames = frame - thing.first_frame;
    cursor.setAttribute("transform", `translate(${x(frames)})`);
    cursor.setAttribute("visibility", frames >= 0 && frames < field.stock.length ? "visible" : "hidden");
  };
  const svg = element("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": field.name });
  svg.append(
    element("text", { class: "field", x: 8, y: 16 }, field.name),
    ...[low, high].map((value) => label(PLOT.left - 7, y(value) + 4, "end", Number(value.toPrecision(5)))),
    label(x(0), floor + 16, "start", `frame ${thing.first_frame}`),
    label(end, floor + 16, "end", thing.first_frame + field.stock.length),
    cursor,
    element("path", { d: field.patched.map(step).join("") }),
    ...field.stock.flatMap(dot),
  );
  return { svg, moveCursor };
}

