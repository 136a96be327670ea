// The plan of the court: players, ball, forecast and what each head sees.
import { COLOURS, headColour, headNames, rally, store } from "./desk.js";

const root = document.getElementById("court");
const lines = new Pen(root.querySelector(".lines"));
const live = new Pen(root.querySelector(".live"));
const heat = new HeatLayers(root.querySelectorAll(".heat"));
const HALF_VIEW = 15.5;
const plan = (width, height) => inPlan(width, height, 2 * HALF_VIEW, 16);
let drawn;

function drawField(view, colour, index) {
  const [x, y, height] = view.position;
  const towards = (degrees, range) => {
    const angle = (-(view.pan + degrees) * Math.PI) / 180;
    return [x + range * Math.cos(angle), y + range * Math.sin(angle)];
  };
  // The ground between the bottom and the top of a 16:9 picture.
  const [near, far] = [1, -1].map((edge) => {
    const dip = Math.min(Math.max((edge * view.field * 9) / 32 - view.tilt, 3), 90);
    const range = height / Math.tan((dip * Math.PI) / 180);
    return [-2, -1, 0, 1, 2].map((step) => towards((edge * step * view.field) / 4, range));
  });
  live.fill([...near, ...far], colour, 0.1);
  live.line([[x, y], ...far, [x, y]], colour, 0.07, 0.7);
  live.spot([x, y], 0.35, colour);
  // A head beyond the plan is named at its edge.
  if (Math.abs(x) > HALF_VIEW) live.label([x, 7], view.head, colour, -index);
  else live.label([x, y], view.head, colour, 0.7);
}

function scoreText(score) {
  const [server, receiver] = [score.server_points, score.receiver_points];
  let points = [server, receiver].map((n) => (score.tiebreak ? n : [0, 15, 30, 40][n])).join("–");
  if (!score.tiebreak && Math.min(server, receiver) >= 3) {
    points = server === receiver ? "Deuce" : `Advantage ${server > receiver ? "server" : "receiver"}`;
  }
  const sets = `Sets ${score.server_sets}–${score.receiver_sets}`;
  return `${sets} · Games ${score.server_games}–${score.receiver_games} · ${points}`;
}

export function renderCourt() {
  const hello = store.newest("hello");
  if (!hello) return;
  const look = `${lines.canvas.clientWidth} ${lines.canvas.clientHeight} ${devicePixelRatio}`;
  if (look !== drawn) {
    lines.clear(plan);
    drawCourt(lines, hello, COLOURS);
    drawn = look;
  }
  const { forecast } = rally;
  heat.show(forecast, plan, COLOURS, look);
  live.clear(plan);
  headNames().forEach((name, index) => {
    const view = store.get("head_view", name);
    if (view) drawField(view, headColour(index), index);
  });
  drawPlayers(live, rally, COLOURS);
  drawFlight(live, rally, COLOURS);
  const lineup = store.newest("lineup");
  for (const { x, y, side } of rally.players) {
    live.label([x, y], lineup?.[side]?.name || side, COLOURS.text, 0.95);
  }
  for (const choice of document.querySelectorAll(".aiming .guide select")) {
    const landmark = hello.landmarks[choice.value];
    if (landmark) live.spot(landmark, 0.7, COLOURS.hot, 1, 0.2);
  }

  const score = store.newest("score");
  const odds = Object.entries(forecast?.outcome ?? {}).map(([k, p]) => `${k} ${percent(p)}`);
  setText(root, ".score", score ? scoreText(score) : "");
  setText(root, ".reply", forecast ? `${playerName(forecast.player)} to reply` : "");
  setText(root, ".odds", forecast ? odds.join(" · ") : "No ball in play");
}
