// Looks at a blended effect. report.js has set up `seen`, and calls this.
async function drive() {
  const pictures = () => ["#stock", "#patched"].map((side) => find(side).toDataURL());
  const agree = () => pictures()[0] === pictures()[1];

  await ready;
  seen.lags_on_the_first_tick = !agree();
  await show({ effect: chosen.effect, frame: 20, tick: 3 });
  seen.agrees_on_the_last = agree();
  find("#trails").click();
  seen.trails_differ = !agree();
  seen.address = location.hash;

  seen.field = find("svg .field").textContent;
  const heights = find("svg path").getAttribute("d").split(/[ML]/).map((point) => point.split(" ")[1]);
  seen.moves_between_frames = new Set(heights).size > 2 * all("svg:first-child circle").length;
}
