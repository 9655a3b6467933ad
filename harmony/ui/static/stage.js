// The canvas: what goes on it, and in which order.

/** @import { Facts } from "./types.js" */
/** @import { Pointers } from "./pointers.js" */
import { penOf } from "./dom.js";
import { drawDisc, drawDivider, drawHandles, drawOutline, drawStroke } from "./overlays.js";
import { clip, drawFeed, drawSprite, drawSquares } from "./pictures.js";

const FRESH = 900; // ms

export class Stage {
  #asked = false;
  #showing = "";
  #outline = "";
  #changedAt = 0;
  /** The object that is pointed at in the list. */
  highlighted = 0;

  /** @param {Pointers} pointers */
  constructor(pointers) {
    this.pointers = pointers;
  }

  /** Only if something on the canvas has changed, since drawing the old pixels again would hold up the new ones. */
  refresh() {
    const { workspace, previews, viewport } = this.pointers.gestures;
    const { item, state, strokes } = workspace;
    const sheets = [previews.result, previews.before].map(({ small, sharp, shown }) => shown && [small.token, sharp.token]);
    const own = [item?.id, item?.placement, item?.sun, item?.hidden, !!previews.sprite, previews.dragging];
    const showing = JSON.stringify([sheets, own, state, strokes.size, viewport.frame, viewport.room]);
    if (showing !== this.#showing) this.redraw();
    this.#showing = showing;
  }

  /** At the next frame. */
  redraw() {
    if (this.#asked) return;
    this.#asked = true;
    requestAnimationFrame(() => {
      this.#asked = false;
      this.#draw();
    });
  }

  /** Whether a mask has only just changed. It is tinted for that moment, to show what was taken. @param {Facts} [facts] */
  #isFresh(facts) {
    if (`${facts?.outline}` !== this.#outline) {
      [this.#outline, this.#changedAt] = [`${facts?.outline}`, performance.now()];
      setTimeout(() => this.redraw(), FRESH);
    }
    return performance.now() - this.#changedAt < FRESH - 20;
  }

  #draw() {
    const { gestures, gesture, cursor } = this.pointers;
    const { workspace, previews, viewport } = gestures;
    const { canvas, frame, room, magnification } = viewport;
    const [width, height] = room.map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = penOf(canvas);
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (!previews.shown) return;

    const [{ item, state, cutting }, { sprite }, facts] = [workspace, previews, previews.facts(workspace.selected)];
    if (sprite && item?.placement && facts) drawSprite(pen, sprite, item.placement, facts, frame);
    else drawFeed(pen, previews.result, frame, magnification);
    const [divider] = viewport.toScreen([state.divider, 0]);
    const compares = state.comparing && !cutting && previews.before.shown?.scene.document.picture === previews.shown.scene.document.picture;
    if (compares) {
      pen.save();
      clip(pen, [0, 0, divider, room[1]]);
      drawFeed(pen, previews.before, frame, magnification);
      pen.restore();
    }
    if (previews.shown.transparent) drawSquares(pen, frame);

    const masking = ["select", "brush", "erase"].includes(state.tool) && !item?.file;
    const tinted = state.tinted || cutting || (masking && (this.#isFresh(facts) || !!gesture?.stroke));
    if (facts && (masking || tinted)) drawOutline(pen, facts, frame, tinted);
    const pointed = previews.facts(this.highlighted);
    if (pointed) drawOutline(pen, pointed, frame, false);
    for (const stroke of [...workspace.strokes, gesture?.stroke]) if (stroke) drawStroke(pen, stroke, frame);
    if (compares) drawDivider(pen, [divider, viewport.middle[1]], frame);
    const { box, sun } = gestures.handles;
    drawHandles(pen, { box, sun: previews.dragging || sprite ? null : sun });
    if (cursor && !["move", "pan"].includes(state.tool)) {
      drawDisc(pen, cursor, gestures.paints ? (state.size * Math.max(frame[2], frame[3])) / 200 : 3);
    }
    canvas.dispatchEvent(new Event("harmony-drawn", { bubbles: true })); // the benchmarks time this
  }
}
