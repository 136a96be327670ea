// Calibration by dragging the court's four corners. Each drop is saved.
import { chosenPreview, drawLines, ontoPicture } from "./camera.js";
import { COLOURS, call, refresh, store } from "./desk.js";

const root = document.getElementById("calibration");
const frame = root.querySelector(".frame");
const pen = new Pen(root.querySelector("canvas"));
// Shares of the picture, for a camera that has never been calibrated.
const FIRST_GUESS = [[0.35, 0.3], [0.65, 0.3], [0.85, 0.85], [0.15, 0.85]];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// `corners` is null while the handles show the calibration in use.
let preview, corners, before, keyTimer;

const names = () => store.newest("hello").corners;
const say = (text) => setText(root, "output", text);

function cornersInUse() {
  const view = store.get("view", preview.source);
  if (view) return names().map((name) => [...view.landmarks[name]]);
  return FIRST_GUESS.map(([x, y]) => [x * preview.frame_width, y * preview.frame_height]);
}

async function send(landmarks, done) {
  say("Saving…");
  const path = `calibration/${encodeURIComponent(preview.source)}`;
  say((await call(path, { landmarks })) ? done : "Not saved.");
}

const named = (places) => Object.fromEntries(names().map((name, index) => [name, places[index]]));
const save = () => send(named(corners), "Saved.");

function handle(name, index) {
  const button = Object.assign(document.createElement("button"), { className: "corner", name });
  button.setAttribute("aria-label", words(name.replace("-corner", "")));
  const move = (columns, rows) => {
    corners ??= cornersInUse();
    corners[index] = [corners[index][0] + columns, corners[index][1] + rows];
    renderCalibration();
  };
  button.onpointerdown = (down) => {
    let last = down;
    const scale = preview.frame_width / frame.clientWidth;
    button.setPointerCapture(down.pointerId);
    button.onpointermove = (event) => {
      move((event.clientX - last.clientX) * scale, (event.clientY - last.clientY) * scale);
      last = event;
    };
    button.onlostpointercapture = () => {
      button.onpointermove = null;
      if (last !== down) save();
    };
  };
  button.onkeydown = (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    move(...ARROWS[event.key]);
    clearTimeout(keyTimer);
    keyTimer = setTimeout(save, 400);
  };
  return button;
}

document.querySelector("#camera .calibrate").onclick = () => {
  preview = chosenPreview();
  corners = null;
  const view = store.get("view", preview.source);
  const saved = store.get("calibration", preview.source)?.landmarks;
  before = saved ?? (view ? named(cornersInUse()) : {});
  frame.querySelectorAll(".corner").forEach((old) => old.remove());
  frame.append(...names().map(handle));
  frame.style.setProperty("--aspect", preview.frame_width / preview.frame_height);
  say("Drag each ring onto a corner of the doubles court. Arrow keys move it by a pixel.");
  root.hidden = false;
  renderCalibration();
};
root.querySelector(".done").onclick = () => (root.hidden = true);
root.querySelector(".undo").onclick = () => {
  corners = null;
  send(before, "Put back as it was.");
};
root.querySelector(".find").onclick = () => {
  corners = null;
  send({}, "Looking for the court's lines. The rings move when they are found.");
};

/** The projective map that takes the court's corners to these pixels. */
function through(pixels) {
  const { landmarks } = store.newest("hello");
  // The first three points, scaled so that they sum to the fourth, are a basis for the plane.
  const shares = (points, point) => {
    const [a, b, c] = points.map((each) => [...each, 1]);
    return [cross(b, c), cross(c, a), cross(a, b)].map((normal) => dot(normal, [...point, 1]));
  };
  const ground = names().map((name) => landmarks[name]);
  const [from, to] = [shares(ground, ground[3]), shares(pixels, pixels[3])];
  return (x, y) => {
    const weights = shares(ground, [x, y]).map((share, i) => (share * to[i]) / from[i]);
    return [0, 1].map((axis) => dot(weights, pixels.map((p) => p[axis])) / dot(weights, [1, 1, 1]));
  };
}

export function renderCalibration() {
  if (root.hidden) return;
  preview = store.get("preview", preview.source) ?? preview;
  refresh(root.querySelector("img"), "camera", preview.source, preview.time);
  setText(root, ".problem", store.newest("health")?.workers.vision?.problem ?? "");
  const places = corners ?? cornersInUse();
  frame.querySelectorAll(".corner").forEach(({ style }, index) => {
    style.left = `${(100 * places[index][0]) / preview.frame_width}%`;
    style.top = `${(100 * places[index][1]) / preview.frame_height}%`;
  });
  pen.clear(ontoPicture(preview));
  drawLines(pen, through(places), COLOURS.accent, 0.9);
}
