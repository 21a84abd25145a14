// Follows findings, the address and the keys as a modder would. report.js has set up `seen`, and calls this.
async function drive() {
  const press = (key, shiftKey = false) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true }));
  const where = () => `${find('td [aria-pressed="true"]').textContent}, ${find("#time").textContent}, ${find("#play").textContent}`;
  const goTo = async (hash) => {
    await new Promise((changed) => {
      addEventListener("hashchange", changed, { once: true });
      location.hash = hash;
    });
    await ready;
    return where();
  };
  const isBlack = (side) => !find(side).getContext("2d").getImageData(0, 0, find(side).width, find(side).height).data.some(Boolean);

  await ready;
  seen.opens_at = where();

  seen.typed = await goTo("#effect=thunder&frame=7&tick=2");
  press("ArrowRight");
  seen.after_a_step = location.hash;
  press("ArrowLeft", true);
  seen.after_a_frame_back = where();
  press(" ");
  seen.after_space = find("#play").textContent;
  press(" ");
  seen.old_link = await goTo("#1,50");

  await all("td button")[0].onclick();
  seen.choosing_while_paused_shows_something = !isBlack("#stock") && !isBlack("#patched");

  all("a.finding.failed").find((link) => link.textContent.includes("does not lie between")).click();
  await ready;
  seen.finding = where();
  seen.finding_in_address = /finding=\d/.test(location.hash);
  seen.finding_is_told = find("#chosen").textContent.includes("x of DrawSprite");
  seen.first_plot = find("svg .field").textContent;
  const [mark, slider] = [find("#marks .failed"), find("#scrub")].map((it) => it.getBoundingClientRect());
  const share = (mark.left + mark.width / 2 - slider.left - 8) / (slider.width - 16);
  seen.mark_is_at_the_thumb = Math.abs(share - find("#scrub").value / find("#scrub").max) < 0.02;

  document.body.style.width = "300px";
  const [stock, patched] = all("canvas").map((canvas) => canvas.getBoundingClientRect());
  seen.pictures_are_level = stock.top === patched.top && stock.height === patched.height;

  const rule = all("details").find((details) => details.querySelector("summary b")?.textContent.startsWith("fire"));
  seen.is_folded = !rule.open;
  await goTo(all("nav a").find((link) => link.textContent === "fire").hash);
  seen.contents_unfold_it = rule.open;
  seen.lines_wrap = rule.querySelector("pre").scrollWidth <= rule.querySelector("pre").clientWidth;
}
