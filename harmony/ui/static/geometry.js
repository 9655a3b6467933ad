// Where a placed cut-out lies. `size` is the picture's width and height, in whatever units the result is to have.

/** @import { Facts, Placement, Point, Stroke } from "./types.js" */
import { clamp } from "./dom.js";

/** @param {number[]} a @param {number[]} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {DOMMatrix} matrix @param {number[]} point @returns {Point} */
export function through(matrix, [x, y]) {
  const moved = matrix.transformPoint({ x, y });
  return [moved.x, moved.y];
}

/** From shares of a cut-out's file to the picture. @param {Placement} placement @param {Facts} facts @param {number[]} size */
export function matrixOf({ x, y, width, rotate, flip }, { aspect = 1 }, size) {
  const across = width * size[0];
  return new DOMMatrix().translate(x * size[0], y * size[1]).rotate(-rotate).scale(flip ? -across : across, across * aspect).translate(-0.5, -0.5);
}

/** The middle of what is cut out. @param {Placement} placement @param {Facts} facts @param {number[]} size */
export function middleOf(placement, facts, size) {
  const [from, to] = facts.box ?? [[0, 0], [1, 1]];
  return through(matrixOf(placement, facts, size), [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2]);
}

/** The width and height of what is cut out. @param {Placement} placement @param {Facts} facts @param {number[]} size */
export function extentOf({ width }, { box = [[0, 0], [1, 1]], aspect = 1 }, size) {
  return [(box[1][0] - box[0][0]) * width * size[0], (box[1][1] - box[0][1]) * width * size[0] * aspect];
}

/** Scaled, turned and flipped round the object's middle, and then shifted.
 * @param {Placement} placement @param {Facts} facts @param {number[]} size
 * @param {{scale?: number, turn?: number, flip?: boolean, shift?: number[]}} change */
export function moved(placement, facts, size, { scale = 1, turn = 0, flip = false, shift = [0, 0] }) {
  const longest = Math.max(...extentOf(placement, facts, size)) / Math.max(...size);
  const width = Math.min(placement.width * clamp(scale, 0.005 / longest, 4 / longest), 400);
  const next = { ...placement, width, rotate: (placement.rotate + turn) % 360, flip: placement.flip !== flip };
  const [was, is] = [placement, next].map((each) => middleOf(each, facts, size));
  const [across, down] = size.map((side, n) => (clamp(was[n] + shift[n], -side / 2, 1.5 * side) - is[n]) / side);
  return { ...next, x: next.x + across, y: next.y + down };
}

/** A stroke on the picture, as one on a cut-out's own file.
 * @param {Stroke} stroke @param {Placement} placement @param {Facts} facts @param {Point} size @returns {Stroke} */
export function intoFile(stroke, placement, facts, size) {
  const back = matrixOf(placement, facts, size).inverse().scale(...size);
  const longest = placement.width * size[0] * Math.max(1, facts.aspect ?? 1);
  const points = stroke.points.map((point) => rounded(through(back, point)));
  return { ...stroke, points, size: Math.min((stroke.size * Math.max(...size)) / longest, 1) };
}

/** Shares as the document holds them. @param {Point} point */
export const rounded = (point) => /** @type {Point} */ (point.map((share) => +clamp(share, -3, 4).toFixed(5)));

/** @type {WeakMap<Facts, Path2D>} */
const paths = new WeakMap();

/** An object's outline, in shares of the picture. @param {Facts} facts */
export function pathOf(facts) {
  const path = paths.get(facts) ?? new Path2D(facts.outline.map((line) => `M${line.join(" ")}Z`).join(""));
  paths.set(facts, path);
  return path;
}
