// A fixed camera's picture, with its mask, its tracks and the court as it is calibrated.
import { COLOURS, offer, press, refresh, store } from "./desk.js";

const root = document.getElementById("camera");
const choice = root.querySelector("select");
const pen = new Pen(root.querySelector("canvas"));
let masked = true;
let pictured, track;

root.querySelector(".mask").onclick = (event) => press(event.target, (masked = !masked));

export const chosenPreview = (life) => store.get("preview", choice.value, life);

/** The painted lines in short steps, since a lens may bend them. */
export function drawLines(pen, toPixels, colour, alpha) {
  for (const [[x0, y0], [x1, y1]] of store.newest("hello").lines) {
    const steps = Array.from({ length: 9 }, (_, step) => step / 8);
    const points = steps.map((share) => toPixels(x0 + share * (x1 - x0), y0 + share * (y1 - y0)));
    pen.line(points, colour, 0.09, alpha);
  }
}

/** From the frame's pixels to a canvas on which the picture is fitted whole. */
export function ontoPicture({ frame_width, frame_height }) {
  return (width, height) => {
    const scale = Math.min(width / frame_width, height / frame_height);
    return (column, row) => [
      width / 2 + (column - frame_width / 2) * scale,
      height / 2 + (row - frame_height / 2) * scale,
    ];
  };
}

export function renderCamera() {
  const names = store.all("preview").map((preview) => preview.source);
  offer(choice, names.sort().map((name) => [name, name]));
  choice.hidden = names.length < 2;
  const preview = chosenPreview();
  root.querySelector(".absent").hidden = Boolean(chosenPreview(3));
  root.querySelector(".calibrate").disabled = !preview;
  if (!preview) return;
  refresh(root.querySelector("img"), masked ? "mask" : "camera", preview.source, preview.time);

  const view = store.get("view", preview.source);
  // Tracks come more often than pictures: the boxes are those that came with this one.
  if (preview !== pictured) [pictured, track] = [preview, store.get("track", preview.source, 1)];
  pen.clear(ontoPicture(preview));
  if (view) drawLines(pen, throughCamera(view, view.width, view.height), COLOURS.cool, 0.8);
  for (const person of track ? [...track.players, ...track.others] : []) {
    if (!person.box) continue;
    const [left, top, right, bottom] = person.box;
    const colour = track.players.includes(person) ? COLOURS.accent : COLOURS.text;
    pen.line([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]], colour, 0.1);
    pen.label([(left + right) / 2, top], person.name || person.side, colour, 0.35);
  }
  const tracked = store.get("track", preview.source, 1)?.players.length ?? 0;
  const state = view ? `${tracked} of 2 players tracked` : "not calibrated";
  const size = `${preview.frame_width} × ${preview.frame_height}`;
  setText(root, "footer output", `${preview.source} · ${size} · ${state}`);
}
