// Each element fills in its part of the page, and says whether it has anything fresh to show.
// One that has nothing keeps its last text while it fades. Keep to ES2017.
"use strict";

const STROKE_LIFE = 1.8;
const SERVE_LIFE = 5;
// The court stays up between points, and a player's habits between games.
const COURT_LIFE = 5;
const HABITS_LIFE = 30;

function layers(root) {
  return [new HeatLayers(root.querySelectorAll(".heat")), new Pen(root.querySelector(".live"))];
}

function courtElement(root) {
  const [heat, live] = layers(root);
  const lines = new Pen(root.querySelector(".lines"));
  let drawn;
  return ({ store, rally, options, look }) => {
    const hello = store.newest("hello");
    const playing = ["ball", "forecast", "track"].some((topic) => store.newest(topic, COURT_LIFE));
    if (!hello || !playing) return false;
    if (drawn !== look) {
      lines.clear(fromAbove);
      drawCourt(lines, hello, options.colours);
      drawn = look;
    }
    setText(root, ".name", rally.forecast ? playerName(rally.forecast.player) : "");
    heat.show(rally.forecast, fromAbove, options.colours, look);
    live.clear(fromAbove);
    drawPlayers(live, rally, options.colours);
    drawFlight(live, rally, options.colours);
    return true;
  };
}

function perspectiveElement(root) {
  const [heat, live] = layers(root);
  return ({ store, rally, options, look }) => {
    const views = store.all("view").sort((a, b) => a.source.localeCompare(b.source));
    const view = options.camera ? store.get("view", options.camera) : views[0];
    if (!view || !(rally.forecast || rally.trail.length)) return false;
    const projection = (width, height) => throughCamera(view, width, height);
    heat.show(rally.forecast, projection, options.colours, `${look} ${view.time}`);
    live.clear(projection);
    drawFlight(live, rally, options.colours);
    return true;
  };
}

function oddsElement(root) {
  return ({ rally: { forecast } }) => {
    if (!forecast) return false;
    setText(root, ".name", playerName(forecast.player));
    // Rounded so that the three make 100.
    const [winner, error] = ["winner", "error"].map((k) => Math.round(100 * forecast.outcome[k]));
    const shares = { winner, error, return: Math.max(0, 100 - winner - error) };
    for (const [outcome, share] of Object.entries(shares)) {
      setText(root, `.${outcome} b`, `${share}%`);
      root.querySelector(`.bar .${outcome}`).style.flexGrow = share;
    }
    return true;
  };
}

function strokeElement(root) {
  return ({ store, shown }) => {
    // A camera and a mocap rig may both report one stroke, and the rig sees it better.
    const strokes = store.all("stroke", STROKE_LIFE).filter((each) => each.confidence >= 0.5);
    const rank = (each) => each.contact_time + (each.sensor === "mocap" ? 0.5 : 0);
    const stroke = strokes.sort((a, b) => rank(a) - rank(b)).pop();
    if (!stroke || (stroke.kind === "serve" && shown.has("serve"))) return false;
    setText(root, ".kind", words(stroke.kind));
    setText(root, ".name", playerName(stroke.player));
    return true;
  };
}

function serveElement(root) {
  return ({ store, options }) => {
    const serve = store.newest("serve", SERVE_LIFE);
    if (!serve) return false;
    const [factor, unit] = options.units === "mph" ? [2.23694, "mph"] : [3.6, "km/h"];
    setText(root, ".name", playerName(serve.player));
    setText(root, ".speed", Math.round(serve.speed * factor));
    setText(root, ".unit", unit);
    setText(root, ".speed-of", `${serve.speed_of} speed`);
    setText(root, ".height", serve.contact_height.toFixed(2));
    setText(root, ".chance b", serve.outcome ? percent(serve.outcome.in) : "");
    setText(root, ".chance dt", serve.outcome ? (serve.simulated ? "In (sim.)" : "In") : "");
    root.querySelector(".chance").classList.toggle("unused", !serve.outcome);
    return true;
  };
}

function tendenciesElement(root) {
  return ({ store, options }) => {
    const lineup = store.newest("lineup") || {};
    const nameAt = (end) => (lineup[end] && lineup[end].name) || end;
    const chosen = ["near", "far"].includes(options.player) ? nameAt(options.player) : options.player;
    const names = chosen ? [chosen] : ["near", "far"].map(nameAt).sort();
    const known = names.map((name) => store.get("tendencies", name)).filter((t) => t && t.shots);
    const playing = ["ball", "tendencies"].some((topic) => store.newest(topic, HABITS_LIFE));
    if (!known.length || !playing) return false;
    root.classList.toggle("alone", known.length === 1);
    const shots = known.reduce((sum, each) => sum + each.shots, 0);
    setText(root, ".basis", `${shots.toLocaleString("en")} ${shots === 1 ? "shot" : "shots"}`);
    known.forEach((habits, index) => {
      setText(root, `.name:nth-of-type(${index + 1})`, playerName(habits.player));
      for (const row of root.querySelectorAll(".habit")) {
        const share = percent(habits[row.dataset.habit]);
        setText(row, `b:nth-of-type(${index + 1})`, share);
        row.querySelectorAll("u")[index].style.setProperty("--share", share);
      }
    });
    return true;
  };
}

const ELEMENTS = Object.entries({
  court: courtElement,
  perspective: perspectiveElement,
  odds: oddsElement,
  serve: serveElement,
  stroke: strokeElement,
  tendencies: tendenciesElement,
}).map(([name, build]) => {
  const root = document.getElementById(name);
  return { name, root, render: build(root) };
});
