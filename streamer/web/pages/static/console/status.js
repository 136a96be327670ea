// The top bar, and the health of each stream.
import { call, clone, headNames, keepChildren, press, store } from "./desk.js";

const HEALTH_LIFE = 4;
const $ = (id) => document.getElementById(id);
const recording = () => store.newest("health", HEALTH_LIFE)?.workers.recorder?.facts.file;

// On the way down: a finger that slides off the button has still meant it.
$("stop").onpointerdown = () => call("stop");
$("stop").onclick = (event) => event.detail === 0 && call("stop");
addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && call("stop"));
$("record").onclick = () => call(recording() ? "record/stop" : "record/start");

function verdict(up, health) {
  if (!up) return ["bad", "No connection"];
  if (!health) return ["bad", "No word from the workers"];
  const count = health.problems.length;
  if (count) return ["warn", count === 1 ? "1 problem" : `${count} problems`];
  return health.ready ? ["good", "All well"] : ["warn", "Starting"];
}

export function renderStatus(up) {
  const health = store.newest("health", HEALTH_LIFE);
  const [tone, text] = verdict(up, health);
  document.body.classList.toggle("offline", !up);
  $("status").dataset.tone = tone;
  setText(document, "#status", text);
  setText(document, "#court-name", store.newest("hello")?.court ?? "");

  const problems = [...new Set(health?.problems)];
  $("problems").hidden = !problems.length;
  keepChildren($("problems"), problems, (textContent) =>
    Object.assign(document.createElement("li"), { textContent }),
  );

  press($("record"), recording());
  $("record").title = recording() ?? "";
  setText(document, "#record", recording() ? "Recording" : "Record");

  // STOPPED is steering's own word that it has stopped every head.
  const stops = headNames().map((name) => store.get("head_mode", name)?.stop);
  const stopped = stops.length > 0 && stops.every(Boolean);
  press($("stop"), stopped);
  setText(document, "#stop", stopped ? "STOPPED" : "STOP");
  $("resume").hidden = !stops.some(Boolean);
}

const milliseconds = (seconds) => (seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0);
const duration = (seconds) =>
  seconds < 90 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${Math.round(seconds / 60)} min`;

export function renderStreams() {
  const health = store.newest("health");
  const key = (stream) => `${stream.topic} ${stream.source}`;
  const streams = new Map(health?.streams.map((stream) => [key(stream), stream]));
  const tiles = keepChildren($("streams"), [...streams.keys()].sort(), () => clone("stream"));
  const silence = health ? clock() - health.seen : 0;
  for (const [name, tile] of tiles) {
    const stream = streams.get(name);
    const dead = stream.dead || silence > HEALTH_LIFE;
    const lost = stream.dropped + stream.malformed;
    if (lost > tile.lost) tile.lostAt = clock();
    tile.lost = lost;
    tile.classList.toggle("dead", dead);
    tile.classList.toggle("resting", stream.age > 10);
    tile.classList.toggle("lossy", !dead && clock() - tile.lostAt < 10);
    setText(tile, "b", stream.topic);
    setText(tile, "span", stream.source);
    setText(tile, ".rate", dead ? "DEAD" : `${stream.rate.toFixed(stream.rate < 10 ? 1 : 0)} /s`);
    setText(tile, ".age", `${duration(stream.age + (silence > 2 ? silence : 0))} ago`);
    const latencies = [stream.latency_p50, stream.latency_p99].map(milliseconds);
    setText(tile, ".latency", `${latencies.join(" / ")} ms`);
    const refused = stream.malformed ? `, ${stream.malformed} bad` : "";
    setText(tile, ".lost", `${stream.dropped} dropped${refused}`);
  }
}
