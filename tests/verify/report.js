// Runs a `drive` function that works the report's controls, and writes what that sees into the page.
"use strict";

const seen = { errors: [] };
let nextFrame;
let now = 1;
window.requestAnimationFrame = (callback) => (nextFrame = callback);
window.onerror = (message) => seen.errors.push(message);

const find = (selector) => document.querySelector(selector);

window.onload = async () => {
  await drive().catch((error) => seen.errors.push(String(error)));
  document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) }));
};
