// Plays the reels that the table's buttons hold. An address that ends in #2,40 opens the third one paused at tick 40.
"use strict";

const CANVAS_WIDTH = 1080;
const PLOT = { width: 264, height: 150, left: 46, right: 12, top: 26, bottom: 22 };
const byId = (id) => document.getElementById(id);
const buttons = [...document.querySelectorAll("[data-reel]")];

let reel;
let position = 0;
let isPlaying = false;
let moveCursors = [];

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function load(button) {
  reel = await unpack(button.dataset.reel);
  for (const other of buttons) other.setAttribute("aria-pressed", other === button);
  for (const canvas of [byId("stock"), byId("patched")]) {
    canvas.width = CANVAS_WIDTH;
    canvas.height = (CANVAS_WIDTH * reel.screen[1]) / reel.screen[0];
  }
  byId("stock-rate").textContent = `${reel.fps / reel.ratio} fps`;
  byId("patched-rate").textContent = [`${reel.fps} fps`, reel.trial].filter(Boolean).join(", ");
  byId("scrub").max = tickCount() - 1;
  byId("thing").replaceChildren(...reel.things.map((thing) => new Option(thing.name)));
  byId("thing").disabled = reel.things.length === 0;
  plot();
  seek(0);
}

function tickCount() {
  return reel.stock.length * reel.ratio;
}

function seek(tick) {
  position = (tick + tickCount()) % tickCount();
  const whole = Math.floor(position);
  const frame = Math.floor(whole / reel.ratio);
  paint(byId("stock"), reel.stock[frame]);
  paint(byId("patched"), reel.patched[whole] ?? []);
  byId("scrub").value = whole;
  byId("time").textContent = `frame ${frame}, tick ${whole % reel.ratio}`;
  for (const move of moveCursors) move(whole / reel.ratio);
}

// Textures and depths are not recorded, so shapes are flat and add up like light.
function paint(canvas, shapes) {
  const context = canvas.getContext("2d");
  const zoom = canvas.width / reel.screen[0];
  context.reset();
  context.scale(zoom, zoom);
  context.globalCompositeOperation = "screen";
  context.lineWidth = 1.6 / zoom;
  for (let at = 0; at < shapes.length; at += 2 + 2 * shapes[at]) {
    const corners = shapes[at];
    context.fillStyle = context.strokeStyle = `#${shapes[at + 1].toString(16).padStart(6, "0")}`;
    context.beginPath();
    if (corners === 1) context.arc(shapes[at + 2], shapes[at + 3], 5 / zoom, 0, 2 * Math.PI);
    else for (let i = 1; i <= corners; i++) context.lineTo(shapes[at + 2 * i], shapes[at + 2 * i + 1]);
    context.closePath();
    context.globalAlpha = corners === 1 ? 0.9 : 0.3;
    context.fill();
    context.globalAlpha = 1;
    context.stroke();
  }
}

function element(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

function plot() {
  const thing = reel.things[byId("thing").selectedIndex];
  moveCursors = [];
  byId("plots").replaceChildren(...(thing ? thing.fields.map((field) => chart(thing, field)) : ["Nothing moves."]));
}

function chart(thing, field) {
  const values = [...field.stock, ...field.patched].filter((value) => value !== null);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [floor, end] = [PLOT.height - PLOT.bottom, PLOT.width - PLOT.right];
  const x = (frames) => PLOT.left + (frames / field.stock.length) * (end - PLOT.left);
  const y = (value) => floor - ((value - low) / (high - low || 1)) * (floor - PLOT.top);
  const step = (value, tick) =>
    value === null ? "" : `${(field.patched[tick - 1] ?? null) === null ? "M" : "L"}${x(tick / reel.ratio)} ${y(value)}`;
  const radius = Math.min(2.6, Math.max(0.8, (x(1) - x(0)) / 3));
  const dot = (value, frame) => (value === null ? [] : element("circle", { cx: x(frame), cy: y(value), r: radius }));
  const label = (left, top, anchor, text) => element("text", { x: left, y: top, "text-anchor": anchor }, text);
  const cursor = element("line", { y1: PLOT.top - 6, y2: floor + 4 });
  moveCursors.push((frame) => {
    const frames = frame - thing.first_frame;
    cursor.setAttribute("transform", `translate(${x(frames)})`);
    cursor.setAttribute("visibility", frames >= 0 && frames < field.stock.length ? "visible" : "hidden");
  });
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
  return svg;
}

function play(wanted) {
  isPlaying = wanted;
  byId("play").textContent = wanted ? "Pause" : "Play";
}

function pauseAt(tick) {
  play(false);
  seek(tick);
}

function animate(before) {
  requestAnimationFrame((now) => {
    if (isPlaying && before) seek(position + ((now - before) / 1000) * reel.fps * byId("speed").value);
    animate(now);
  });
}

const [chosen = 0, startTick] = location.hash.match(/\d+/g)?.map(Number) ?? [];
const ready = load(buttons[chosen] ?? buttons[0]).then(() => {
  for (const button of buttons) button.onclick = () => load(button);
  byId("play").onclick = () => play(!isPlaying);
  byId("back").onclick = () => pauseAt(Math.floor(position) - 1);
  byId("forward").onclick = () => pauseAt(Math.floor(position) + 1);
  byId("scrub").oninput = () => pauseAt(byId("scrub").valueAsNumber);
  byId("thing").onchange = () => {
    plot();
    seek(position);
  };
  seek(startTick ?? 0);
  // Effects flash, so they do not start by themselves for someone who has asked for less motion.
  play(startTick === undefined && !matchMedia("(prefers-reduced-motion)").matches);
  animate();
});
