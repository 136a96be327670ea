// The console. Each panel is a function that brings its part of the page up to date.
import { renderCalibration } from "./calibration.js";
import { renderCamera } from "./camera.js";
import { renderCoach } from "./coach.js";
import { renderCourt } from "./court.js";
import { call, rally, store, token } from "./desk.js";
import { renderHeads } from "./heads.js";
import { renderGraphics, renderPlayers, renderReplay } from "./match.js";
import { renderStatus, renderStreams } from "./status.js";

const TOPICS = `ball lineup score rally_end track view graphics forecast flight stroke serve skill
  best_shot head_mode head_view aiming health preview calibration skeleton replay_state truth`;
const PANELS = [
  ...[renderStatus, renderHeads, renderCourt, renderCamera, renderCalibration, renderCoach],
  ...[renderPlayers, renderGraphics, renderReplay, renderStreams],
];

const link = new Link(location.origin, token, TOPICS.split(/\s+/), (batch) => {
  for (const message of batch) {
    store.add(message);
    rally.add(message);
  }
  render();
});

let scheduled = false;

function render() {
  if (scheduled) return;
  scheduled = true;
  // One callback each, so that a panel that fails leaves the others running.
  requestAnimationFrame(() => (scheduled = false));
  for (const panel of PANELS) requestAnimationFrame(() => panel(link.up));
}

setInterval(render, 250);
for (const button of document.querySelectorAll("[data-call]")) {
  button.onclick = () => call(button.dataset.call);
}
