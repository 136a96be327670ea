// The overlay's options, from its address and from a CasparCG update. Keep to ES2017.
"use strict";

const DEFAULTS = {
  elements: "court,odds,stroke,serve,tendencies",
  accent: "#d9f94b",
  hot: "#ff6a3d",
  cool: "#35c4f0",
  surface: "#1b3f73",
  panel: "#0a1428",
  text: "#ffffff",
  opacity: "0.92",
  delay: "0",
  units: "kmh",
  camera: "",
  player: "",
  autoplay: "1",
  server: location.protocol === "file:" ? "http://127.0.0.1:8080" : location.origin,
  token: "",
};
const COLOURS = ["accent", "hot", "cool", "surface", "panel", "text"];
const LONGEST_DELAY = 60;

/** Any CSS colour, or hex digits with no #, as #rrggbb. */
function hexColour(text, fallback) {
  const context = document.createElement("canvas").getContext("2d");
  context.fillStyle = fallback;
  context.fillStyle = /^[0-9a-f]+$/i.test(text) ? `#${text}` : text;
  return context.fillStyle[0] === "#" ? context.fillStyle : fallback;
}

function within(text, highest, fallback) {
  const value = parseFloat(text);
  return Number.isFinite(value) ? Math.min(Math.max(value, 0), highest) : Number(fallback);
}

/** Later pairs win. A value that makes no sense gives the default: nothing may fail on air. */
function readOptions(pairs) {
  const given = Object.assign({}, DEFAULTS);
  for (const [name, value] of pairs) {
    if (Object.keys(DEFAULTS).includes(name)) given[name] = String(value);
  }
  const colours = {};
  for (const name of COLOURS) colours[name] = hexColour(given[name], DEFAULTS[name]);
  return Object.assign(given, {
    colours,
    elements: given.elements.toLowerCase().split(/[\s,]+/),
    opacity: within(given.opacity, 1, DEFAULTS.opacity),
    delay: within(given.delay, LONGEST_DELAY, DEFAULTS.delay),
    server: /^https?:\/\//.test(given.server) ? given.server : `http://${given.server}`,
  });
}

/** CasparCG sends a string, of JSON or of its own XML. */
function templateData(data) {
  if (typeof data !== "string") return Object.entries(data || {});
  const text = data.trim();
  if (text[0] === "{") return Object.entries(JSON.parse(text));
  const fields = new DOMParser().parseFromString(text, "text/xml").querySelectorAll("componentData");
  return Array.from(fields)
    .filter((field) => field.querySelector("data"))
    .map((field) => [field.getAttribute("id"), field.querySelector("data").getAttribute("value")]);
}
