// Mouse, pen, fingers and the keyboard's own pointer on the canvas.

/** @import { Point } from "./types.js" */
/** @import { Gesture, Gestures } from "./gestures.js" */
import { clamp } from "./dom.js";
import { distance } from "./geometry.js";

/** @type {Record<string, string>} */
const CURSORS = { sun: "grab", turn: "grab", pan: "grab", scale: "nwse-resize", shift: "move", divider: "ew-resize", pick: "default" };

export class Pointers {
  /** @type {Map<number, Point>} */
  #down = new Map();
  /** @type {Gesture | null} */
  gesture = null;
  /** @type {Point | null} */
  cursor = null;
  spaceHeld = false;
  changed = () => {};

  /** @param {Gestures} gestures */
  constructor(gestures) {
    this.gestures = gestures;
    this.viewport = gestures.viewport;
    const { canvas } = this.viewport;
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", (event) => (this.#cancel(), this.#release(event)));
    canvas.addEventListener("pointerleave", () => this.#hover(null));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** Moves the pointer without a mouse. @param {number[]} by */
  step(by) {
    const from = this.cursor ?? this.viewport.middle;
    this.#advance([from[0] + by[0], from[1] + by[1]], from);
  }

  /** Puts the tool down without a mouse, or lifts it. @param {boolean} other */
  toggle(other) {
    if (this.gesture) return this.#end();
    this.gesture = this.gestures.begin((this.cursor ??= this.viewport.middle), { other, reach: 0 });
    if (this.gesture.stroke) this.changed();
    else this.#end();
  }

  /** @param {MouseEvent} event @returns {Point} */
  #at(event) {
    const { left, top } = this.viewport.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (!this.gestures.previews.ready) return;
    const [{ canvas }, point] = [this.viewport, this.#at(event)];
    event.preventDefault(); // a middle click would otherwise scroll the page
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    this.#down.set(event.pointerId, point);
    if (this.#down.size > 1) return this.#cancel(); // a second finger makes it a pinch
    const [pans, other] = [event.button === 1 || this.spaceHeld, event.shiftKey || event.button === 2];
    this.gesture = this.gestures.begin(point, { reach: event.pointerType === "touch" ? 22 : 12, pans, other });
    this.#hover(point);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [point, last] = [this.#at(event), this.#down.get(event.pointerId)];
    if (!last) return this.#hover(point);
    const other = [...this.#down].find(([id]) => id !== event.pointerId)?.[1];
    this.#down.set(event.pointerId, point);
    if (!other) return this.#advance(point, last);
    this.viewport.panBy(point.map((value, n) => (value - last[n]) / 2));
    this.viewport.zoomBy(distance(point, other) / (distance(last, other) || 1), [(point[0] + other[0]) / 2, (point[1] + other[1]) / 2]);
  }

  /** @param {Point} to @param {Point} from */
  #advance(to, from) {
    this.gesture?.move?.(to, from);
    this.#hover(to);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    this.#down.delete(event.pointerId);
    if (event.pointerType === "touch") this.cursor = null;
    this.#end();
  }

  #end() {
    const { gesture } = this;
    this.gesture = null;
    gesture?.end?.();
    this.changed();
  }

  #cancel() {
    this.gesture?.cancel?.();
    this.gesture = null;
    this.changed();
  }

  /** @param {Point | null} point */
  #hover(point) {
    this.cursor = point;
    if (point && !this.gesture) {
      this.viewport.canvas.style.cursor = CURSORS[this.spaceHeld ? "pan" : this.gestures.grip(point, 12).kind] ?? "crosshair";
    }
    if (this.gestures.workspace.state.tool !== "move") this.changed();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    this.viewport.zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) * (event.ctrlKey ? 0.01 : 0.002)), this.#at(event));
  }
}
