// Plays the page's playbacks. The address follows the player, as in #effect=fire&frame=12&tick=1.
// It may also name a `trial` and a `finding`, and turn on `trails`. #2,40 is the third effect at tick 40.

const CANVAS_WIDTH = 1080;
// Browsers refuse a page that rewrites its address on every picture.
const ADDRESS_INTERVAL = 500;
// How many frames back the trails reach.
const TRAIL_FRAMES = 3;
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const buttons = all("td button");

let playback;
// The effect's name, its trial from 1, and the finding in hand.
let chosen = {};
let things = [];
let charts = [];
let position = 0;
let isPlaying = false;
let addressWrittenAt = 0;
// Settles when the last thing that was asked for is on the screen.
let ready = Promise.resolve();

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function load(effect, trial) {
  if (effect === chosen.effect && trial === chosen.trial) return;
  const trials = all("template").filter((template) => template.dataset.effect === effect);
  trial = trials[trial - 1] ? trial : 1;
  playback = await unpack(trials[trial - 1].dataset.playback);
  chosen = { effect, trial };
  for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === effect);
  for (const canvas of [byId("stock"), byId("patched")]) {
    canvas.width = CANVAS_WIDTH;
    canvas.height = (CANVAS_WIDTH * playback.screen[1]) / playback.screen[0];
  }
  byId("stock-rate").textContent = `${effect}, ${playback.fps / playback.ratio} fps`;
  byId("patched-rate").textContent = [`${playback.fps} fps`, playback.trial].filter(Boolean).join(", ");
  byId("scrub").max = tickCount() - 1;
  byId("marks").replaceChildren(...playback.findings.map(mark));
}

function mark(finding) {
  const link = Object.assign(document.createElement("a"), { className: finding.class, title: finding.text });
  link.style.left = `${(100 * finding.tick) / Math.max(1, tickCount() - 1)}%`;
  return leadTo(link, { ...chosen, finding: finding.number });
}

function leadTo(link, place) {
  link.href = `#${new URLSearchParams(place)}`;
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    byId("player").scrollIntoView({ block: "nearest" });
    show(place);
  };
  return link;
}

// Shows an effect at a tick, or else at a finding, or else where there is something to see.
function show({ effect, trial, finding: number, frame, tick, trails }) {
  ready = ready.then(async () => {
    await load(effect, Number(trial) || 1);
    const finding = playback.findings.find((each) => each.number === Number(number));
    chosen.finding = finding?.number;
    if (trails) byId("trails").checked = true;
    Object.assign(byId("chosen"), { hidden: !finding, className: finding?.class, textContent: finding?.text ?? "" });
    things = [finding?.plot ?? [], playback.things].flat();
    byId("thing").replaceChildren(...things.map((thing) => new Option(thing.name)));
    byId("thing").disabled = things.length === 0;
    plot();
    const isTimed = frame !== undefined || tick !== undefined;
    const asked = isTimed ? (Number(frame) || 0) * playback.ratio + (Number(tick) || 0) : finding?.tick;
    if (asked !== undefined) pauseAt(Math.max(0, Math.min(asked, tickCount() - 1)));
    else seek(isPlaying ? 0 : busiestFrame() * playback.ratio);
  });
  return ready;
}

function busiestFrame() {
  return playback.stock.reduce((best, shapes, frame) => (shapes.length > playback.stock[best].length ? frame : best), 0);
}

// The place that the address names, if it names an effect that the page has.
function placeInAddress() {
  const [, index, tick] = location.hash.match(/^#(\d+)(?:\D+(\d+))?$/) ?? [];
  if (index) return { effect: (buttons[index] ?? buttons[0]).textContent, tick };
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return buttons.some((button) => button.textContent === place.effect) ? place : undefined;
}

function writeAddress(frame, tick) {
  if (isPlaying && performance.now() - addressWrittenAt < ADDRESS_INTERVAL) return;
  addressWrittenAt = performance.now();
  const place = new URLSearchParams({ effect: chosen.effect, frame, tick });
  if (chosen.trial > 1) place.set("trial", chosen.trial);
  if (chosen.finding) place.set("finding", chosen.finding);
  if (byId("trails").checked) place.set("trails", 1);
  history.replaceState(null, "", `#${place}`);
}

function tickCount() {
  return playback.stock.length * playback.ratio;
}

function seek(to) {
  position = ((to % tickCount()) + tickCount()) % tickCount();
  const whole = Math.floor(position);
  const [frame, tick] = [Math.floor(whole / playback.ratio), whole % playback.ratio];
  const reach = byId("trails").checked ? TRAIL_FRAMES : 0;
  const upTo = (pictures, last, count) => pictures.slice(Math.max(0, last - count), last + 1);
  paint(byId("stock"), upTo(playback.stock, frame, reach));
  paint(byId("patched"), upTo(playback.patched, whole, reach * playback.ratio));
  byId("scrub").value = whole;
  byId("time").textContent = `frame ${frame}, tick ${tick}`;
  for (const { moveCursor } of charts) moveCursor(whole / playback.ratio);
  writeAddress(frame, tick);
}

// Textures and depths are not recorded, so shapes are flat and add up like light.
function paint(canvas, pictures) {
  const context = canvas.getContext("2d");
  const zoom = canvas.width / playback.screen[0];
  context.reset();
  context.scale(zoom, zoom);
  context.globalCompositeOperation = "screen";
  context.lineWidth = 1.6 / zoom;
  for (const [age, shapes] of pictures.toReversed().entries()) {
    const light = age === 0 ? 1 : 0.45 * (1 - age / pictures.length) + 0.1;
    for (let at = 0; at < shapes.length; at += 2 + 2 * shapes[at]) {
      const corners = shapes[at];
      context.fillStyle = context.strokeStyle = `#${shapes[at + 1].toString(16).padStart(6, "0")}`;
      context.beginPath();
      if (corners === 1) context.arc(shapes[at + 2], shapes[at + 3], 5 / zoom, 0, 2 * Math.PI);
      else for (let i = 1; i <= corners; i++) context.lineTo(shapes[at + 2 * i], shapes[at + 2 * i + 1]);
      context.closePath();
      context.globalAlpha = corners === 1 ? 0.9 : 0.3;
      if (age === 0) context.fill();
      context.globalAlpha = light;
      context.stroke();
    }
  }
}

function plot() {
  const thing = things[byId("thing").selectedIndex];
  charts = thing?.fields.map((field) => chart(thing, field, playback.ratio)) ?? [];
  byId("plots").replaceChildren(...(thing ? charts.map(({ svg }) => svg) : ["Nothing moves."]));
}

function play(wanted) {
  isPlaying = wanted;
  byId("play").textContent = wanted ? "Pause" : "Play";
}

function pauseAt(tick) {
  play(false);
  seek(tick);
}

function toggle() {
  if (isPlaying) pauseAt(position);
  else play(true);
}

function step(ticks) {
  pauseAt(Math.floor(position) + ticks);
}

function animate(before) {
  requestAnimationFrame((now) => {
    if (isPlaying && before) seek(position + ((now - before) / 1000) * playback.fps * byId("speed").value);
    animate(now);
  });
}

function onKey(event) {
  const ticks = { " ": 0, ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const isTaken = event.ctrlKey || event.altKey || event.metaKey || event.target.closest?.("summary");
  if (ticks === undefined || isTaken) return;
  // Otherwise a button or a list that has the focus would act on the key as well.
  event.preventDefault();
  if (event.type === "keyup") return;
  if (ticks === 0) toggle();
  else step(ticks * (event.shiftKey ? playback.ratio : 1));
}

function start() {
  const findings = all("a.finding").map((link) => leadTo(link, { ...link.dataset }));
  const failure = findings.find((link) => link.matches(".failed"));
  const first = buttons.find((button) => button.closest("tr").querySelector(".failed")) ?? buttons[0];
  // Effects flash, so they do not start by themselves for someone who has asked for less motion.
  play(!matchMedia("(prefers-reduced-motion)").matches);
  ready = show(placeInAddress() ?? (failure ? { ...failure.dataset } : { effect: first.textContent })).then(() => {
    for (const button of buttons) button.onclick = () => show({ effect: button.textContent });
    byId("play").onclick = toggle;
    byId("back").onclick = () => step(-1);
    byId("forward").onclick = () => step(1);
    byId("scrub").oninput = () => pauseAt(byId("scrub").valueAsNumber);
    byId("trails").onchange = () => seek(position);
    byId("thing").onchange = () => {
      plot();
      seek(position);
    };
    document.onkeydown = document.onkeyup = onKey;
    window.onhashchange = () => {
      const place = placeInAddress();
      if (place) show(place);
    };
    animate();
  });
}

start();
