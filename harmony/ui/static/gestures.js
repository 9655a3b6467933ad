// What a press on the canvas starts, for each tool. A gesture is moved to screen places, and then ended.

/** @import { Point, Stroke } from "./types.js" */
/** @import { Marking } from "./marking.js" */
/** @import { Previews } from "./previews.js" */
/** @import { Viewport } from "./viewport.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {{move?: (to: Point, from: Point) => void, end?: () => void, cancel?: () => void, stroke?: Stroke}} Gesture */
import { clamp, penOf } from "./dom.js";
import { distance, moved, pathOf, rounded, through } from "./geometry.js";
import { boxOf, draggedSun, sunOf } from "./handles.js";

const SLOP = 3; // a press that strays no further is a click
const MOST_POINTS = 10_000;

export class Gestures {
  /** @param {Workspace} workspace @param {Previews} previews @param {Viewport} viewport @param {Marking} marking */
  constructor(workspace, previews, viewport, marking) {
    this.workspace = workspace;
    this.previews = previews;
    this.viewport = viewport;
    this.marking = marking;
  }

  get paints() {
    const { tool, clicking } = this.workspace.state;
    return tool === "brush" || tool === "erase" || (tool === "remove" && !clicking);
  }

  /** The handles that are on show. */
  get handles() {
    const { item, state, selected } = this.workspace;
    const facts = this.previews.facts(selected);
    if (!item || !facts || item.hidden || state.tool !== "move") return { box: null, sun: null };
    return { box: boxOf(item, facts, this.viewport), sun: sunOf(item, facts, this.viewport) };
  }

  /** What a pointer of some reach would take hold of. @param {Point} point @param {number} reach */
  grip(point, reach) {
    const { state, selected, cutting } = this.workspace;
    const { box, sun } = this.handles;
    const near = (/** @type {Point} */ handle) => distance(handle, point) < reach;
    const fromDivider = Math.abs(point[0] - this.viewport.toScreen([state.divider, 0])[0]);
    const knob = Math.abs(point[1] - this.viewport.middle[1]) < 2 * reach;
    if (sun && distance(sun.at, point) < reach + 6) return { kind: "sun" };
    if (box?.corners.some(near)) return { kind: "scale" };
    if (box && near(box.turn)) return { kind: "turn" };
    if (state.comparing && !cutting && fromDivider < reach && (knob || state.tool === "move")) return { kind: "divider" };
    if (state.tool !== "move") return { kind: state.tool === "pan" ? "pan" : this.paints ? "paint" : "click" };
    const inBox = box && through(box.local, point).every((value, n) => Math.abs(value) <= box.half[n]);
    const under = this.#objectAt(point);
    const id = under?.file ? under.id : inBox ? selected : (under?.id ?? 0);
    return { kind: this.workspace.find(id)?.placement ? "shift" : "pick", id };
  }

  /** @param {Point} point @param {{reach?: number, pans?: boolean, other?: boolean}} how `other` is Shift or the right button.
   * @returns {Gesture} */
  begin(point, { reach = 12, pans = false, other = false }) {
    const { workspace, viewport, marking } = this;
    const { tool, subtracting } = workspace.state;
    const { kind, id = workspace.selected } = pans ? { kind: "pan", id: 0 } : this.grip(point, reach);
    if (kind === "divider") return { move: (to) => workspace.set({ divider: clamp(viewport.toShare(to)[0], 0, 1) }) };
    if (kind === "paint") return this.#stroke(point, tool !== "remove" && (tool === "erase") !== other);
    if (kind === "click") return this.#pan(point, () => marking.click(viewport.toShare(point), tool === "select" && subtracting !== other));
    if (kind === "pan" || kind === "pick") return this.#pan(point, () => kind === "pick" && workspace.select(id));
    if (kind === "sun") return this.#sun(point);
    workspace.select(id);
    return this.#place(kind, point);
  }

  /** @param {Point} point */
  #objectAt(point) {
    const [x, y] = this.viewport.toShare(point);
    const pen = penOf(this.viewport.canvas);
    pen.resetTransform();
    const hits = (this.workspace.document?.objects ?? []).filter(({ id }) => {
      const facts = this.previews.facts(id);
      return facts && pen.isPointInPath(pathOf(facts), x, y, "evenodd");
    });
    return hits.findLast((item) => item.file) ?? hits.at(-1);
  }

  /** A drag pans, and a click does something else. @param {Point} start @param {() => unknown} click @returns {Gesture} */
  #pan(start, click) {
    let dragged = false;
    return {
      move: (to, from) => {
        dragged ||= distance(to, start) > 3 * SLOP;
        if (dragged) this.viewport.panBy([to[0] - from[0], to[1] - from[1]]);
      },
      end: () => dragged || click(),
    };
  }

  /** @param {Point} start @param {boolean} erase @returns {Gesture} */
  #stroke(start, erase) {
    const { size, softness, tool } = this.workspace.state;
    const share = (/** @type {Point} */ point) => rounded(this.viewport.toShare(point));
    const stroke = { points: [share(start)], size: size / 100, softness: tool === "remove" ? 0 : softness, erase };
    const move = (/** @type {Point} */ to) => stroke.points.length < MOST_POINTS && stroke.points.push(share(to));
    return { stroke, move, end: () => this.marking.stroke(stroke) };
  }

  /** @param {Point} start @returns {Gesture} */
  #sun(start) {
    const [{ workspace }, { item }, { sun: handle }] = [this, this.workspace, this.handles];
    if (!item || !handle) return {};
    const move = (/** @type {Point} */ to) => {
      const sun = draggedSun(handle.sun, to.map((value, n) => (value - start[n]) / handle.reach), !item.sun);
      workspace.change(item.id, { sun, shadow_strength: item.shadow_strength || 1 }, move);
    };
    return { move };
  }

  /** @param {string} kind @param {Point} start @returns {Gesture} */
  #place(kind, start) {
    const { workspace, previews, viewport } = this;
    const [{ item }, { box }, facts] = [workspace, this.handles, previews.facts(workspace.selected)];
    if (!item?.placement || !box || !facts) return {};
    const { id, placement } = item;
    const angle = (/** @type {Point} */ point) => (Math.atan2(box.middle[1] - point[1], point[0] - box.middle[0]) * 180) / Math.PI;
    /** @type {Record<string, (to: Point) => object>} */
    const changes = {
      shift: (to) => ({ shift: [to[0] - start[0], to[1] - start[1]] }),
      scale: (to) => ({ scale: distance(to, box.middle) / distance(start, box.middle) }),
      turn: (to) => {
        const turn = angle(to) - angle(start);
        return { turn: Math.cos(((placement.rotate + turn) * Math.PI) / 180) > 0.999 ? -placement.rotate : turn }; // upright holds
      },
    };
    const move = (/** @type {Point} */ to) => {
      previews.dragging ||= distance(to, start) > SLOP;
      if (previews.dragging) workspace.change(id, { placement: moved(placement, facts, viewport.frame.slice(2), changes[kind](to)) }, move);
    };
    const end = () => {
      previews.dragging = false;
      workspace.notify();
    };
    return { move, end, cancel: end };
  }
}
