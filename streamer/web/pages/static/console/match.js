// Who plays, what is on air, and the replay's transport.
import { call, follow, keepChildren, offer, press, signed, store } from "./desk.js";

const fields = document.querySelectorAll(".ends [name]");
for (const field of fields) field.onchange = () => call("lineup", { [field.name]: field.value });
for (const field of fields) field.onkeydown = (event) => event.key === "Enter" && field.blur();

export function renderPlayers() {
  for (const field of fields) {
    const [end, property = "name"] = field.name.split("_");
    follow(field, store.newest("lineup")?.[end]?.[property] ?? "");
  }
}

const graphics = document.getElementById("graphics");
const isOut = (element) => store.newest("graphics")?.hidden.includes(element);
graphics.querySelector("a").href = signed("overlay");
graphics.querySelector(".all").onclick = () => call(`graphics/${isOut("all") ? "in" : "out"}`);

export function renderGraphics() {
  const elements = store.newest("hello")?.elements ?? [];
  const chips = keepChildren(graphics.querySelector(".chips"), elements, (name) => {
    const onclick = () => call(`graphics/${isOut(name) ? "in" : "out"}/${name}`);
    return Object.assign(document.createElement("button"), { name, textContent: name, onclick });
  });
  for (const [name, chip] of chips) press(chip, !isOut(name));
  press(graphics.querySelector(".all"), !isOut("all"));
  setText(graphics, ".all", isOut("all") ? "Off air" : "On air");
}

const replay = document.getElementById("replay");
const [seek, speed] = [replay.querySelector(".seek"), replay.querySelector("select")];
const replaying = () => store.newest("replay_state", 3);
const timecode = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);
replay.querySelector(".pause").onclick = () => call("replay", { paused: !replaying()?.paused });
seek.onchange = () => call("replay", { seek: Number(seek.value) });
speed.onchange = () => call("replay", { speed: Number(speed.value) });

export function renderReplay() {
  const state = replaying();
  replay.hidden = !state;
  if (!state) return;
  const speeds = [...new Set([0.25, 0.5, 1, 2, 4, 10, state.speed])].sort((a, b) => a - b);
  offer(speed, speeds.map((value) => [value, value ? `${value} ×` : "Fastest"]));
  follow(speed, state.speed);
  // Where the length is unknown, the bar reaches a few minutes ahead.
  seek.max = state.duration ?? (Math.floor(state.position / 300) + 2) * 300;
  follow(seek, state.position);
  setText(replay, ".pause", state.paused ? "Play" : "Pause");
  const length = state.duration === null ? "" : ` / ${timecode(state.duration)}`;
  setText(replay, "output", timecode(Number(seek.value)) + length);
}
