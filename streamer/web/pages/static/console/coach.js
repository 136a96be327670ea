// The skeleton, the last stroke, and the coach's word on the last serve.
import { COLOURS, call, press, store } from "./desk.js";

const root = document.getElementById("coach");
const figure = new Pen(root.querySelector(".skeleton"));
const boxes = new Pen(root.querySelector(".landing"));
const buttons = root.querySelectorAll(".choices button");
// The label for the serve of this time. Outcome and landing may be given in either order.
let label = {};
let labelled;

async function amend(change) {
  label = { ...label, ...change };
  if (label.outcome && !(await call("serve", label))) delete label.outcome;
}

for (const button of buttons) button.onclick = () => amend({ outcome: button.value });
boxes.canvas.onclick = ({ offsetX, offsetY }) => {
  const [x, y] = boxes.project.inverse(offsetX * devicePixelRatio, offsetY * devicePixelRatio);
  amend({ x: Number(x.toFixed(2)), y: Number(y.toFixed(2)) });
};

function drawSkeleton(skeleton) {
  const nodes = skeleton?.nodes.filter(Boolean) ?? [];
  const [x0, y0] = [0, 1].map((i) => nodes.reduce((sum, node) => sum + node[i], 0) / nodes.length);
  // From behind, to one side and a little above.
  figure.clear((width, height) => (x, y, z = 0) => {
    const scale = height / 2.9;
    const [ahead, right] = [0.8 * (x - x0) + 0.6 * (y - y0), 0.6 * (x - x0) - 0.8 * (y - y0)];
    return [width / 2 + right * scale, height * 0.86 - (z + 0.2 * ahead) * scale];
  });
  if (!nodes.length) {
    figure.project = () => [figure.canvas.width / 2, figure.canvas.height / 2];
    figure.label([], "No skeleton", "#93a2bd");
    return;
  }
  figure.ring(x0, y0, 0.8, 0.8, COLOURS.surface, 0.6);
  for (const edge of skeleton.edges) {
    const ends = edge.map((index) => skeleton.nodes[index]);
    if (ends.every(Boolean)) figure.line(ends, COLOURS.cool, 0.18);
  }
  for (const node of nodes) figure.spot(node, 0.17, COLOURS.text);
}

function strokeText() {
  const stroke = store.newest("stroke", 10);
  if (!stroke) return "";
  const level = store.get("skill", stroke.player)?.level;
  const parts = [words(stroke.kind), playerName(stroke.player), percent(stroke.confidence), level];
  return parts.filter(Boolean).join(" · ");
}

export function renderCoach() {
  const hello = store.newest("hello");
  if (!hello) return;
  // With several subjects, one is shown, and always the same one.
  drawSkeleton(store.all("skeleton", 2).sort((a, b) => a.player.localeCompare(b.player))[0]);
  setText(root, ".stroke", strokeText());

  const serve = store.newest("serve");
  if (serve?.time !== labelled) [label, labelled] = [{}, serve?.time];
  for (const button of buttons) press(button, button.value === label.outcome);
  boxes.clear((width, height) => inPlan(width, height, 17, 11.5));
  drawCourt(boxes, hello, COLOURS);
  if ("x" in label) boxes.spot([label.x, label.y], 0.35, COLOURS.accent);
  const measured = serve && `${Math.round(serve.speed * 3.6)} km/h (${serve.speed_of})`;
  const text = serve ? `Last serve: ${playerName(serve.player)}, ${measured}` : "No serve yet";
  setText(root, ".serve output", text);
}
