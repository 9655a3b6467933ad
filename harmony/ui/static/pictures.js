// Drawing the server's pixels on the canvas. No colour is computed here.

/** @import { Box, Facts, Placement } from "./types.js" */
/** @import { Feed } from "./feed.js" */
/** @import { Previews } from "./previews.js" */
/** @typedef {CanvasRenderingContext2D} Pen */
import { make, penOf } from "./dom.js";
import { matrixOf, middleOf } from "./geometry.js";

/** A box in shares of a frame, on the screen. @param {Box} frame @param {Box} box @returns {Box} */
const within = ([left, top, width, height], [x, y, across, down]) => [left + x * width, top + y * height, across * width, down * height];

/** @param {Pen} pen @param {Box} box @param {Box | null} hole */
export function clip(pen, box, hole = null) {
  const path = new Path2D();
  path.rect(...box);
  pen.clip(path);
  if (hole) path.rect(...hole);
  if (hole) pen.clip(path, "evenodd");
}

/** Each pixel is drawn once, from the sharp sheet where that is up to date.
 * @param {Pen} pen @param {Feed} feed @param {Box} frame @param {number} magnification */
export function drawFeed(pen, { small, sharp, window, stale }, frame, magnification) {
  const whole = (/** @type {number[]} */ box) => /** @type {Box} */ (box.map((x) => Math.round(x * devicePixelRatio) / devicePixelRatio));
  /** @param {HTMLCanvasElement} sheet @param {Box} box @param {Box} part @param {Box | null} hole */
  const draw = (sheet, box, part, hole = null) => {
    pen.save();
    clip(pen, part, hole);
    pen.imageSmoothingEnabled = sheet === small.canvas || magnification < 4;
    pen.globalCompositeOperation = "copy";
    pen.drawImage(sheet, ...box);
    pen.restore();
  };
  if (!window) return draw(small.canvas, frame, frame);
  const box = whole(within(frame, window));
  const changed = stale && whole(within(frame, stale).map((value, n) => (n < 2 ? value - 2 : value + 4)));
  draw(small.canvas, frame, frame, box);
  draw(sharp.canvas, box, box, changed);
  if (changed) draw(small.canvas, frame, changed);
}

/** A cut-out and its shadow as they last looked, at a new place.
 * @param {Pen} pen @param {NonNullable<Previews["lifted"]>} lifted @param {Placement} placement @param {Facts} facts @param {Box} frame */
export function drawSprite(pen, { images: [ground, object, shadow], boxes, placement: old }, placement, facts, frame) {
  const [left, top, width, height] = frame;
  const [size, scale] = [[width, height], placement.width / old.width];
  const [was, is] = [old, placement].map((each) => middleOf(each, facts, size));
  /** @param {ImageBitmap} image @param {Box} box @param {DOMMatrix} matrix @param {GlobalCompositeOperation} mode */
  const draw = (image, box, { a, b, c, d, e, f }, mode) => {
    pen.save();
    clip(pen, frame);
    pen.transform(a, b, c, d, e + left, f + top);
    pen.globalCompositeOperation = mode;
    pen.drawImage(image, ...within([0, 0, width, height], box));
    pen.restore();
  };
  pen.drawImage(ground, ...frame);
  if (shadow) draw(shadow, boxes[1], new DOMMatrix().translate(...is).scale(scale).translate(-was[0], -was[1]), "multiply");
  draw(object, boxes[0], matrixOf(placement, facts, size).multiply(matrixOf(old, facts, size).inverse()), "source-over");
}

const squares = make("canvas", { width: 16, height: 16 });
Object.assign(penOf(squares), { fillStyle: "#3a3a3a" }).fillRect(0, 0, 16, 16);
Object.assign(penOf(squares), { fillStyle: "#4a4a4a" }).fill(new Path2D("M0 0h8v16h8V8H0z"));

/** Behind whatever is transparent. @param {Pen} pen @param {Box} frame */
export function drawSquares(pen, frame) {
  pen.save();
  Object.assign(pen, { globalCompositeOperation: "destination-over", fillStyle: pen.createPattern(squares, "repeat") }).fillRect(...frame);
  pen.restore();
}
