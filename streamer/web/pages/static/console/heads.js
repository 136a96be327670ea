// One card per head: its picture, role, tightness, hold, nudges and guided aiming.
import { call, clone, follow, headColour, headNames, keepChildren } from "./desk.js";
import { offer, press, refresh, store } from "./desk.js";

const root = document.getElementById("heads");
const ROLE_NAMES = { next_hitter: "Next hitter", landing: "Ball's landing", wide: "Wide shot" };
// A nudge is this share of the picture's width, so it feels the same at any zoom.
const NUDGE = 1 / 30;
const ENDS = ["near", "far"];

/** Once on a tap, and again while held. Each call waits for the last, so none can pile up. */
function repeatWhileHeld(button, act) {
  let held;
  button.onpointerdown = async (event) => {
    if (button.disabled) return;
    button.setPointerCapture(event.pointerId);
    held = event;
    for (let wait = 400; held === event && (await act()); wait = 120) {
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  };
  button.onlostpointercapture = () => (held = null);
  addEventListener("blur", () => (held = null));
  button.onclick = (event) => event.detail === 0 && act();
}

function makeCard(name) {
  const card = clone("head");
  const $ = (selector) => card.querySelector(selector);
  const path = `heads/${encodeURIComponent(name)}`;
  const mode = () => store.get("head_mode", name);
  const aim = (step, more) => call(`${path}/aim`, { step, ...more });
  setText(card, "h2", name);
  $(".role").onchange = ({ target }) => call(path, JSON.parse(target.value));
  $(".tight input").onchange = ({ target }) => call(path, { tightness: Number(target.value) });
  $(".hold").onclick = () => call(path, { hold: !mode()?.hold });
  $(".tally").onclick = () => call(path, { tally: !mode()?.tally });
  $(".aim").onclick = () => aim("begin");
  $(".mark").onclick = () => aim("mark", { landmark: $(".guide select").value });
  $(".finish").onclick = () => aim("finish");
  $(".cancel").onclick = () => aim("cancel");
  for (const button of card.querySelectorAll(".pad button")) {
    const { pan = 0, tilt = 0, zoom } = button.dataset;
    repeatWhileHeld(button, () => {
      const step = NUDGE * (store.get("head_view", name)?.field ?? 30);
      return call(path, zoom ? { zoom_by: Number(zoom) } : { pan: pan * step, tilt: tilt * step });
    });
  }
  return card;
}

const roleValue = (role, subject) =>
  JSON.stringify(role in ROLE_NAMES ? { role } : { role, subject });

function roleChoices(mode) {
  const lineup = store.newest("lineup");
  const followed = new Set(ENDS.map((end) => lineup?.[end]?.name || end));
  if (mode?.role === "follow") followed.add(mode.subject);
  return [
    ...[...followed].sort().map((who) => [
      roleValue("follow", who),
      ENDS.includes(who) ? `Who began ${who}` : `Follow ${who ?? "a player"}`,
    ]),
    ...ENDS.map((end) => [roleValue("end", end), `The ${end} end`]),
    ...Object.entries(ROLE_NAMES).map(([role, text]) => [roleValue(role), text]),
  ];
}

function state(name, mode, view) {
  if (mode?.stop) return ["bad", "Stopped"];
  if (!mode || !view) return ["bad", "No signal"];
  if (mode.hold) return ["warn", mode.taken_over ? "Taken over" : "Held"];
  const best = store.newest("best_shot")?.head === name;
  return [best ? "good" : "", best ? "Best shot" : view.moving ? "Moving" : "Still"];
}

function renderGuide(card, aiming) {
  const active = Boolean(aiming?.active);
  const ended = aiming && (aiming.problem || aiming.residual !== null);
  const reported = ended && clock() - aiming.seen < 15;
  card.classList.toggle("aiming", active);
  card.querySelector(".guide").hidden = !active && !reported;
  card.querySelector(".guide .choices").hidden = !active;
  if (!aiming) return;
  const choice = card.querySelector(".guide select");
  const label = (name) => `${aiming.marked.includes(name) ? "✓ " : ""}${words(name)}`;
  offer(choice, Object.keys(store.newest("hello").landmarks).map((name) => [name, label(name)]));
  const step = `${active} ${aiming.next} ${aiming.marked}`;
  if (choice.step !== step && aiming.next) choice.value = aiming.next;
  choice.step = step;
  const progress = active
    ? `Centre the picture on the ${words(choice.value)}, then mark it.`
    : `Aimed, with an error of ${aiming.residual?.toFixed(2)}°.`;
  setText(card, ".guide output", aiming.problem ?? progress);
}

function renderCard(card, name, index) {
  const $ = (selector) => card.querySelector(selector);
  const [mode, view] = [store.get("head_mode", name), store.get("head_view", name, 3)];
  const aiming = store.get("aiming", name);
  const [tone, text] = state(name, mode, view);
  const simulated = store.newest("hello").heads.find((head) => head.name === name)?.simulated;
  const pictured = Boolean(simulated && store.newest("truth", 3));
  card.style.setProperty("--colour", headColour(index));
  card.classList.toggle("on-air", Boolean(mode?.tally));
  card.classList.toggle("pictured", pictured);
  $(".state").dataset.tone = tone;
  setText(card, ".state", text);
  if (view) {
    const [pan, tilt, field] = [view.pan, view.tilt, view.field].map((angle) => angle.toFixed(1));
    setText(card, ".pose", `Pan ${pan}° · Tilt ${tilt}° · Field ${field}°`);
    if (pictured) refresh($("img"), "head", name, store.newest("truth").time);
  }
  offer($(".role"), roleChoices(mode));
  if (mode) {
    follow($(".role"), roleValue(mode.role, mode.subject));
    follow($(".tight input"), mode.tightness);
  }
  press($(".hold"), mode?.hold);
  press($(".tally"), mode?.tally);
  // The zoom is steering's, unless the head is held.
  const manual = mode?.hold || aiming?.active;
  for (const button of card.querySelectorAll(".pad button")) {
    button.disabled = Boolean(mode?.stop || (button.dataset.zoom && !manual));
  }
  renderGuide(card, aiming);
}

export function renderHeads() {
  const names = headNames();
  const cards = keepChildren(root, names, makeCard);
  names.forEach((name, index) => renderCard(cards.get(name), name, index));
}
