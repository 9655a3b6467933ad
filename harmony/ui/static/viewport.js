// Where the picture lies on the canvas: zoom and pan. Screen places are in CSS pixels from the canvas's top left.

/** @import { Box, Point } from "./types.js" */
import { clamp } from "./dom.js";

const MOST = 4096; // pixels a side that the server sends

export class Viewport {
  /** @type {Point} The picture's, in its own pixels. */
  size = [1, 1];
  /** @type {Point} */
  pan = [0, 0];
  zoom = 1; // over the size that fits
  #picture = "";
  changed = () => {};

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    /** @type {Point} */
    this.room = [canvas.clientWidth, canvas.clientHeight];
    new ResizeObserver(() => {
      this.room = [canvas.clientWidth, canvas.clientHeight];
      this.changed();
    }).observe(canvas);
  }

  /** Another picture starts whole. @param {string} picture @param {Point} size */
  show(picture, size) {
    if (picture !== this.#picture) Object.assign(this, { zoom: 1, pan: [0, 0] });
    [this.#picture, this.size] = [picture, size];
  }

  get #fitting() {
    const margin = this.room[0] > 600 ? 40 : 8;
    return Math.max(Math.min(...this.room.map((side, n) => (side - margin) / this.size[n])), 1e-6);
  }

  /** Screen pixels for each of the picture's. */
  get magnification() {
    return this.#fitting * this.zoom * devicePixelRatio;
  }

  /** The picture on the canvas, on whole screen pixels. @returns {Box} */
  get frame() {
    const [width, height] = this.size.map((side) => side * this.#fitting * this.zoom);
    const box = [(this.room[0] - width) / 2 + this.pan[0], (this.room[1] - height) / 2 + this.pan[1], width, height];
    return /** @type {Box} */ (box.map((value) => Math.round(value * devicePixelRatio) / devicePixelRatio));
  }

  /** The picture's pixels that are in view, and the size that the screen shows them at, if that is smaller. */
  get window() {
    const [from, to] = [this.toShare([0, 0]), this.toShare(this.room)];
    const corner = /** @type {Point} */ (this.size.map((side, n) => Math.floor(clamp(from[n], 0, 1) * side)));
    const extent = /** @type {Point} */ (this.size.map((side, n) => Math.ceil(clamp(to[n], 0, 1) * side) - corner[n]));
    const size = /** @type {Point} */ (extent.map((side) => clamp(Math.round(side * Math.min(this.magnification, 1)), 1, MOST)));
    return Math.min(...extent) > 0 ? { corner, extent, size } : null;
  }

  /** @returns {Point} */
  get middle() {
    return [this.room[0] / 2, this.room[1] / 2];
  }

  /** @param {Point} point @returns {Point} */
  toShare([x, y]) {
    const [left, top, width, height] = this.frame;
    return [(x - left) / width, (y - top) / height];
  }

  /** @param {Point} share @returns {Point} */
  toScreen([x, y]) {
    const [left, top, width, height] = this.frame;
    return [left + x * width, top + y * height];
  }

  fit() {
    Object.assign(this, { zoom: 1, pan: [0, 0] }).changed();
  }

  /** @param {number} factor */
  zoomBy(factor, around = this.middle) {
    const actual = this.zoom / this.magnification;
    const ratio = clamp(this.zoom * factor, Math.min(0.5, actual), Math.max(16 * actual, 4)) / this.zoom;
    this.zoom *= ratio;
    this.panBy(this.pan.map((pan, n) => (pan - around[n] + this.middle[n]) * (ratio - 1)));
  }

  /** The picture never leaves the middle of the canvas. @param {number[]} step */
  panBy(step) {
    const reach = this.frame.slice(2).map((side) => side / 2);
    this.pan = /** @type {Point} */ (this.pan.map((pan, n) => clamp(pan + step[n], -reach[n], reach[n])));
    this.changed();
  }
}
