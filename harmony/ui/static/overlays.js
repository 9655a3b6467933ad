// What is drawn over the picture: outlines, strokes, handles and the divider.

/** @import { Box, Facts, Point, Stroke } from "./types.js" */
/** @import { Gestures } from "./gestures.js" */
/** @typedef {CanvasRenderingContext2D} Pen */
import { pathOf } from "./geometry.js";

const [ACCENT, INK] = ["#fbb034", "#1c1400"];

/** A line that shows on any picture. @param {Pen} pen @param {Path2D} path @param {string} [fill] */
function trace(pen, path, fill, colour = "#fff") {
  Object.assign(pen, { strokeStyle: "#0007", lineWidth: 3, lineJoin: "round", lineCap: "round" }).stroke(path);
  if (fill) Object.assign(pen, { fillStyle: fill }).fill(path);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1.3 }).stroke(path);
}

/** @param {Pen} pen @param {Point} at @param {number} radius @param {string} [fill] @param {string} [sign] An SVG path round 0, 0. */
export function drawDisc(pen, at, radius, fill, sign) {
  const disc = new Path2D();
  disc.arc(...at, radius, 0, 2 * Math.PI);
  trace(pen, disc, fill);
  const moved = new Path2D();
  moved.addPath(new Path2D(sign), new DOMMatrix().translate(...at));
  Object.assign(pen, { strokeStyle: INK, lineWidth: 1.6 }).stroke(moved);
}

/** @param {Pen} pen @param {Facts} facts @param {Box} frame @param {boolean} tinted */
export function drawOutline(pen, facts, [left, top, width, height], tinted) {
  const path = new Path2D();
  path.addPath(pathOf(facts), new DOMMatrix([width, 0, 0, height, left, top]));
  if (tinted) Object.assign(pen, { fillStyle: `${ACCENT}66` }).fill(path, "evenodd");
  trace(pen, path, undefined, ACCENT);
}

/** @param {Pen} pen @param {Stroke} stroke @param {Box} frame */
export function drawStroke(pen, { points, size, erase }, [left, top, width, height]) {
  const line = [points[0], ...points].map(([x, y], n) => `${left + x * width + (n ? 0 : 0.01)} ${top + y * height}`);
  const style = { lineCap: "round", lineJoin: "round", strokeStyle: erase ? "#ffffff88" : `${ACCENT}88` };
  Object.assign(pen, style, { lineWidth: size * Math.max(width, height) }).stroke(new Path2D(`M${line.join(" ")}`));
}

/** @param {Pen} pen @param {Gestures["handles"]} handles */
export function drawHandles(pen, { box, sun }) {
  if (box) {
    trace(pen, new Path2D(`M${box.corners.join(" ")}Z`));
    for (const corner of box.corners) drawDisc(pen, corner, 5, "#fff");
    drawDisc(pen, box.turn, 10, "#fff", "M4.5 -2A4.8 4.8 0 104.5 2M5 -5.5v4h-4");
  }
  if (!sun) return;
  pen.setLineDash([2, 6]);
  trace(pen, new Path2D(`M${sun.at} ${sun.top}`), undefined, ACCENT);
  pen.setLineDash([]);
  const rays = "M0 -9v2M0 9v-2M-9 0h2M9 0h-2M-6.4 -6.4l1.4 1.4M6.4 6.4l-1.4 -1.4M6.4 -6.4l-1.4 1.4M-6.4 6.4l1.4 -1.4";
  drawDisc(pen, sun.at, 14, ACCENT, `M4 0A4 4 0 10-4 0A4 4 0 104 0${rays}`);
}

/** @param {Pen} pen @param {Point} knob @param {Box} frame */
export function drawDivider(pen, [x, y], [, top, , height]) {
  trace(pen, new Path2D(`M${x} ${top}v${height}`));
  drawDisc(pen, [x, y], 14, "#fff", "M-3 -4l-4 4 4 4M3 -4l4 4-4 4");
  Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const [text, middle] of /** @type {[string, number][]} */ ([["Before", x - 38], ["After", x + 38]])) {
    const [pill, level] = [new Path2D(), Math.max(top, 0) + 20];
    pill.roundRect(middle - 30, level - 11, 60, 22, 11);
    Object.assign(pen, { fillStyle: "#000b" }).fill(pill);
    Object.assign(pen, { fillStyle: "#fff" }).fillText(text, middle, level);
  }
}
