// A projection takes court metres (x, y, z) to [column, row] on a canvas. Keep to ES2017.
"use strict";

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** From high behind the near end, so that the far half stays large and a flight shows its arc. */
function fromAbove(width, height) {
  const [back, up] = [30, 44];
  const range = Math.hypot(back, up);
  return (x, y, z = 0) => {
    const depth = ((x + back) * back + (up - z) * up) / range;
    const scale = (width * 2.95) / depth;
    return [width / 2 - y * scale, height * 0.445 - ((x * up + z * back) / range) * scale];
  };
}

/** A plan with the near end on the left, which fits `length` by `breadth` metres. */
function inPlan(width, height, length, breadth) {
  const scale = Math.min(width / length, height / breadth);
  const project = (x, y, z = 0) => [width / 2 + x * scale, height / 2 - (y + 0.4 * z) * scale];
  project.inverse = (column, row) => [(column - width / 2) / scale, (height / 2 - row) / scale];
  return project;
}

/** Through a calibrated camera, given its `view` message. */
function throughCamera(view, width, height) {
  const h = view.homography;
  const centre = [view.width / 2, view.height / 2];
  const column = (i) => [h[i] - centre[0] * h[6 + i], h[3 + i] - centre[1] * h[6 + i], h[6 + i]];
  const [along, across, origin] = [column(0), column(1), column(2)];
  const up = upwards(along, across);
  const bend = view.distortion / dot(centre.concat(0), centre.concat(0));
  return (x, y, z = 0) => {
    const [u, v, w] = [0, 1, 2].map((i) => x * along[i] + y * across[i] + z * up[i] + origin[i]);
    const squared = (u * u + v * v) / (w * w);
    const lens = 2 / (1 + Math.sqrt(Math.max(1 - 4 * bend * squared, 0))) / w;
    return [width * (0.5 + (u * lens) / view.width), height * (0.5 + (v * lens) / view.height)];
  };
}

// A homography knows only the ground. The focal length that makes its two axes square and equal
// gives the third. If there is none, heights are drawn on the ground.
function upwards(a, b) {
  const flat = [a[0] * b[0] + a[1] * b[1], a[0] ** 2 + a[1] ** 2 - b[0] ** 2 - b[1] ** 2];
  const deep = [a[2] * b[2], a[2] ** 2 - b[2] ** 2];
  const focal = Math.sqrt(-(flat[0] * deep[0] + flat[1] * deep[1]) / (deep[0] ** 2 + deep[1] ** 2));
  if (!(focal > 0 && focal < Infinity)) return [0, 0, 0];
  const [first, second] = [a, b].map((axis) => [axis[0] / focal, axis[1] / focal, axis[2]]);
  const third = cross(first, second).map((value) => value / Math.sqrt(dot(first, first)));
  return [third[0] * focal, third[1] * focal, third[2]];
}
