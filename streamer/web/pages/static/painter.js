// Draws the court, the heat map and the rally through any projection. Keep to ES2017.
"use strict";

/** A canvas that matches its size on screen. `unit` is the page's rem in canvas pixels. */
class Pen {
  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
  }

  clear(projection) {
    const { canvas, context } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.clearRect(0, 0, width, height);
    context.lineCap = context.lineJoin = "round";
    this.unit = parseFloat(getComputedStyle(document.documentElement).fontSize) * devicePixelRatio;
    this.project = projection(width, height);
  }

  trace(points) {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(...this.project(...point));
  }

  paint(colour, alpha, width) {
    const { context } = this;
    context.globalAlpha = alpha;
    context.fillStyle = context.strokeStyle = colour;
    context.lineWidth = width * this.unit;
    if (width) context.stroke();
    else context.fill();
  }

  line(points, colour, width, alpha = 1) {
    this.trace(points);
    this.paint(colour, alpha, width);
  }

  fill(points, colour, alpha = 1) {
    this.line(points, colour, 0, alpha);
  }

  /** A mark of one size wherever it stands. */
  spot(point, radius, colour, alpha = 1, width = 0) {
    this.context.beginPath();
    this.context.arc(...this.project(...point), radius * this.unit, 0, 2 * Math.PI);
    this.paint(colour, alpha, width);
  }

  /** An ellipse that lies on the court, with radii in metres. */
  ring(x, y, along, across, colour, alpha, width = 0, corners = 32) {
    const points = [];
    for (let corner = 0; corner <= corners; corner++) {
      const angle = (2 * Math.PI * corner) / corners;
      points.push([x + along * Math.cos(angle), y + across * Math.sin(angle)]);
    }
    this.line(points, colour, width, alpha);
  }

  /** Kept inside the canvas, `lift` rem above the point. */
  label(point, text, colour, lift = 0) {
    const { context, canvas, unit } = this;
    context.font = `600 ${0.72 * unit}px ${getComputedStyle(canvas).fontFamily}`;
    context.textAlign = "center";
    const margin = Math.min(context.measureText(text).width, 10 * unit) / 2 + 0.4 * unit;
    const [column, row] = this.project(...point);
    context.globalAlpha = 1;
    context.fillStyle = colour;
    context.fillText(
      text,
      Math.max(margin, Math.min(canvas.width - margin, column)),
      Math.max(unit, Math.min(canvas.height - 0.4 * unit, row - lift * unit)),
      10 * unit,
    );
  }
}

function drawCourt(pen, hello, colours) {
  const [post, top] = hello.post;
  pen.fill(hello.corners.map((name) => hello.landmarks[name]), colours.surface);
  for (const line of hello.lines) pen.line(line, colours.text, 0.085, 0.75);
  const net = [[0, post, 0], [0, post, top], [0, 0, top * 0.86], [0, -post, top], [0, -post, 0]];
  pen.fill(net, colours.text, 0.2);
  pen.line(net, colours.text, 0.12);
}

/** A halftone: three dots to the metre, larger and hotter where a landing is likelier. */
function drawHeat(pen, forecast, colours) {
  const cells = forecast.heatmap;
  const towards = forecast.side === "near" ? 1 : -1;
  const cell = (row, column) => (cells[row] && cells[row][column]) || 0;
  const peak = Math.max(...cells.map((row) => Math.max(...row)));
  for (let row = -1 / 3; row < cells.length - 0.5; row += 1 / 3) {
    for (let column = -1 / 3; column < cells[0].length - 0.5; column += 1 / 3) {
      const [r, c] = [Math.floor(row), Math.floor(column)];
      const across = (i) => cell(i, c) + (cell(i, c + 1) - cell(i, c)) * (column - c);
      const heat = (across(r) + (across(r + 1) - across(r)) * (row - r)) / peak;
      if (!(heat > 0.07)) continue;
      const radius = 0.03 + 0.14 * Math.sqrt(heat);
      const colour = heatColour(heat, colours);
      pen.ring(towards * (row + 0.5), column - 5.5, radius, radius, colour, 0.5 + heat / 2, 0, 10);
    }
  }
}

function heatColour(heat, colours) {
  const stops = [colours.cool, colours.accent, colours.hot];
  const place = Math.min(heat, 0.999) * 2;
  const [low, high] = stops.slice(Math.floor(place));
  const channel = (colour, i) => parseInt(colour.substr(1 + 2 * i, 2), 16);
  const mix = (i) => channel(low, i) + (channel(high, i) - channel(low, i)) * (place % 1);
  return `rgb(${[0, 1, 2].map((i) => Math.round(mix(i)))})`;
}

function drawFlight(pen, rally, colours) {
  const { flight, forecast, trail } = rally;
  const { landing, contact } = flight || forecast || {};
  const spread = (sigma) => Math.min(Math.max(sigma, 0.35), 1.5);
  if (landing) {
    const radii = [spread(landing.sigma_x), spread(landing.sigma_y)];
    pen.ring(landing.x, landing.y, ...radii, colours.accent, 0.15);
    pen.ring(landing.x, landing.y, ...radii, colours.accent, 0.9, 0.09);
  }
  if (contact) pen.ring(contact.x, contact.y, 0.55, 0.55, colours.text, 0.8, 0.09);
  if (flight) for (const point of flight.path) pen.spot(point, 0.09, colours.text, 0.7);

  const place = (sample) => [sample.x, sample.y, sample.z || 0];
  trail.forEach((sample, index) => {
    const fresh = Math.max(0, 1 - (clock() - sample.seen) / TRAIL_LIFE);
    if (sample.mark === "bounce") pen.ring(sample.x, sample.y, 0.3, 0.2, colours.accent, fresh);
    if (index === 0) return;
    pen.line([place(trail[index - 1]), place(sample)], colours.accent, 0.06 + 0.14 * fresh, fresh);
  });
  const ball = trail[trail.length - 1];
  if (ball && clock() - ball.seen < 0.7) {
    pen.spot([ball.x, ball.y], 0.2, "#000", 0.4);
    pen.spot(place(ball), 0.55, colours.accent, 0.2);
    pen.spot(place(ball), 0.28, colours.accent);
  }
}

function drawPlayers(pen, rally, colours) {
  const replying = rally.forecast && rally.forecast.side;
  for (const { x, y, side } of rally.players) {
    pen.spot([x, y], 0.62, colours.text, side === replying ? 0.3 : 0.12);
    pen.spot([x, y], 0.34, colours.text);
  }
}

/** Two canvases that take turns, so that one forecast dissolves into the next. */
class HeatLayers {
  constructor(canvases) {
    this.pens = Array.from(canvases, (canvas) => new Pen(canvas));
  }

  /** `look` stands for all else that the drawing depends on. */
  show(forecast, projection, colours, look) {
    if (forecast === this.forecast && look === this.look) return;
    Object.assign(this, { forecast, look });
    const [shown, spare] = this.pens.reverse();
    spare.canvas.classList.remove("on");
    shown.canvas.classList.toggle("on", Boolean(forecast));
    if (!forecast) return;
    shown.clear(projection);
    drawHeat(shown, forecast, colours);
  }
}
