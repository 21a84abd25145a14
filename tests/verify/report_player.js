// Plays, scrubs and plots. report.js has set up `seen`, and calls this.
async function drive() {
  const picture = (side) => find(side).toDataURL();
  const timeAfter = (ms) => {
    nextFrame((now += ms));
    return find("#time").textContent;
  };
  const set = (selector, value, event) => {
    find(selector).value = value;
    find(selector).dispatchEvent(new Event(event));
  };

  await ready;
  seen.title = document.title;
  seen.images = document.images.length;
  seen.names = all("td button").map((button) => button.textContent);
  seen.warning_and_diff_name_it = [".finding", "nav"].every((it) => find(it).textContent.includes(seen.names[0]));

  const blank = picture("#stock");
  timeAfter(0);
  seen.after_half_a_second = timeAfter(501);
  set("#speed", "0.25", "change");
  seen.after_a_second_at_quarter_speed = timeAfter(1000);
  find("#play").click();
  seen.while_paused = timeAfter(1000);

  set("#scrub", 48, "input");
  seen.scrubbed = timeAfter(0);
  const frame = picture("#stock");
  seen.is_painted = frame !== blank;
  seen.screens_agree_on_a_frame = picture("#patched") === frame;
  find("#forward").click();
  seen.stock_holds_on_a_tick = picture("#stock") === frame;
  seen.patched_moves_on_a_tick = picture("#patched") !== frame;

  set("#thing", "FireSpark_Tick 1", "change");
  seen.fields = all("svg .field").map((label) => label.textContent);
  seen.dots = all("svg:first-child circle").length;
  seen.points = find("svg path").getAttribute("d").match(/[ML]/g).length;

  await all("td button")[1].onclick();
  seen.thunder = find("#plots").textContent;
}
