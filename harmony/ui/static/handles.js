// The selected object's handles on the screen: its corners, the one that turns it, and the sun.

/** @import { Facts, Item, Point, Sun } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { clamp } from "./dom.js";
import { extentOf, middleOf, through } from "./geometry.js";

const LEAST = 28; // half a side of the smallest box, so that a small object can be taken between its corners
const [TURN, SUN, EDGE] = [30, 46, 18]; // how far those handles are from the object, and at least from the canvas's edge

/** @param {Viewport} viewport @param {Point} point @returns {Point} */
const inView = ({ room }, [x, y]) => [clamp(x, EDGE, room[0] - EDGE), clamp(y, EDGE, room[1] - EDGE)];

/** `local` leads from the screen to the object's own axes, where the box reaches `half` each way.
 * @param {Item} item @param {Facts} facts @param {Viewport} viewport */
export function boxOf({ placement }, facts, viewport) {
  if (!placement || !facts.box) return null;
  const [left, top, ...size] = viewport.frame;
  const matrix = new DOMMatrix().translate(left, top).translate(...middleOf(placement, facts, size)).rotate(-placement.rotate);
  const half = extentOf(placement, facts, size).map((side) => Math.max(side / 2, LEAST));
  const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([u, v]) => through(matrix, [u * half[0], v * half[1]]));
  const turns = [1, -1].map((side) => through(matrix, [side * (half[0] + TURN), 0]));
  const turn = turns.find((point) => `${inView(viewport, point)}` === `${point}`) ?? inView(viewport, turns[0]);
  return { middle: through(matrix, [0, 0]), local: matrix.inverse(), half, corners, turn };
}

/** The sun is above the object, on the side away from its shadow. @param {Item} item @param {Facts} facts @param {Viewport} viewport */
export function sunOf(item, facts, viewport) {
  const sun = item.sun ?? facts.sun;
  if (!sun || !facts.foot || !facts.height) return null;
  const [foot, height] = [viewport.toScreen(facts.foot), facts.height * viewport.frame[3]];
  const [reach, [across, down]] = [clamp(0.6 * height, 70, 160), offsetOf(sun)];
  const top = /** @type {Point} */ ([foot[0], foot[1] - height]);
  const at = inView(viewport, [top[0] - across * reach, Math.min(top[1], foot[1] - height / 2 - LEAST) - SUN - down * reach]);
  return { sun, at, top, reach };
}

/** The sun after its handle was dragged by some `reach`es. One that was hidden by cloud comes out.
 * @param {Sun} sun @param {number[]} by @param {boolean} automatic @returns {Sun} */
export function draggedSun(sun, by, automatic) {
  const [across, down] = offsetOf(sun).map((value, n) => value - by[n]);
  const direction = Math.round((Math.atan2(-down, across) * 180) / Math.PI + 360) % 360;
  const clear = automatic ? { opacity: Math.max(sun.opacity, 0.6), softness: Math.min(sun.softness, 4) } : {};
  return { ...sun, ...clear, direction, length: +Math.min(Math.hypot(across, down), 3).toFixed(2) };
}

/** Where the shadow of the object's top falls, in its heights. @param {Sun} sun */
function offsetOf({ direction, length }) {
  const angle = (direction * Math.PI) / 180;
  return [length * Math.cos(angle), -length * Math.sin(angle)];
}
