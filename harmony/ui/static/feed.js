// One picture from the server: a quick, small frame at each change, and over it the full-size result's own pixels.

/** @import { Answer, Box, Point, Scene, Shown } from "./types.js" */
/** @import { Server } from "./server.js" */
import { make, penOf } from "./dom.js";
import { Follower } from "./follower.js";

/** A frame that the server patches. */
class Sheet {
  canvas = make("canvas");
  token = "";

  /** Returns what changed, in shares of the frame. @param {Answer} answer @returns {Promise<Box | null>} */
  async patch({ facts, blobs }) {
    const bitmap = blobs[0] && (await createImageBitmap(blobs[0]));
    const [[width, height], [x, y], pen] = [facts.frame, facts.at, penOf(this.canvas)];
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.token = facts.token;
    if (!bitmap) return null;
    pen.clearRect(x, y, bitmap.width, bitmap.height);
    pen.drawImage(bitmap, x, y);
    const box = /** @type {Box} */ ([x / width, y / height, bitmap.width / width, bitmap.height / height]);
    bitmap.close();
    return box;
  }
}

export class Feed {
  small = new Sheet();
  sharp = new Sheet();
  /** @type {Shown | null} */
  shown = null;
  /** @type {Box | null} The part of the picture that the sharp sheet holds, in shares. */
  window = null;
  /** @type {Box | null} The part that has changed since. */
  stale = null;
  #abort = new AbortController();

  /** @param {Server} server @param {() => void} changed */
  constructor(server, changed) {
    this.server = server;
    /** @type {Follower<Scene>} */
    this.quick = new Follower((scene) => this.#loadQuick(scene), changed);
    /** @type {Follower<{scene: Scene, corner: Point, extent: Point, size: Point}>} */
    this.detail = new Follower(async (request) => void (request && (await this.#loadDetail(request))), changed);
  }

  /** @param {Scene | null} scene */
  async #loadQuick(scene) {
    this.#abort.abort();
    if (!scene) return void (this.shown = this.window = null);
    const answer = await this.server.ask("preview", { ...scene, have: this.small.token }, { label: "Working" });
    const changed = await this.small.patch(answer);
    if (scene.document.picture !== this.shown?.scene.document.picture) this.window = null;
    if (changed) this.stale = union(this.stale ?? changed, changed);
    this.detail.forget();
    this.shown = { scene, size: answer.facts.size, objects: answer.facts.objects, transparent: answer.facts.transparent };
  }

  /** @param {{scene: Scene, corner: Point, extent: Point, size: Point}} request */
  async #loadDetail({ scene, ...window }) {
    const [{ shown }, { signal }] = [this, (this.#abort = new AbortController())];
    if (!shown) return;
    await this.sharp.patch(await this.server.ask("detail", { ...scene, ...window, have: this.sharp.token }, { signal }));
    const shares = [...window.corner, ...window.extent].map((value, n) => value / shown.size[n % 2]);
    const current = this.shown === shown && JSON.stringify(scene) === JSON.stringify(shown.scene);
    this.window = current ? /** @type {Box} */ (shares) : null;
    this.stale = null;
  }
}

/** @param {Box} a @param {Box} b @returns {Box} */
function union(a, b) {
  const [left, top] = [Math.min(a[0], b[0]), Math.min(a[1], b[1])];
  return [left, top, Math.max(a[0] + a[2], b[0] + b[2]) - left, Math.max(a[1] + a[3], b[1] + b[3]) - top];
}
