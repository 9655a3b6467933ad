// Strokes, clicks and masks, and which object or removal each belongs to. They take effect in the order they were made.

/** @import { Mark, Point, Stamp, Stroke } from "./types.js" */
/** @import { Previews } from "./previews.js" */
/** @import { Server } from "./server.js" */
/** @import { Workspace } from "./workspace.js" */
import { intoFile } from "./geometry.js";

export class Marking {
  /** @param {Workspace} workspace @param {Server} server @param {Previews} previews */
  constructor(workspace, server, previews) {
    this.workspace = workspace;
    this.server = server;
    this.previews = previews;
  }

  /** @param {Stroke} stroke */
  stroke(stroke) {
    const { workspace, previews } = this;
    const { item, cutting } = workspace;
    const [facts, size] = [previews.facts(workspace.selected), previews.shown?.size];
    const erasesCutout = stroke.erase && !cutting && item?.placement && facts && size;
    const target = erasesCutout ? workspace.selected : this.#target();
    const mark = erasesCutout && item.placement ? intoFile(stroke, item.placement, facts, size) : stroke;
    workspace.strokes.add(stroke);
    const added = workspace.enqueue(() => this.#add(target, mark));
    workspace.track(added.then(() => previews.settled()).finally(() => workspace.strokes.delete(stroke)));
  }

  /** @param {Point} point @param {boolean} erase */
  click(point, erase) {
    const { workspace } = this;
    if (point.some((share) => share < 0 || share > 1)) return;
    const target = this.#target();
    workspace.enqueue(async () => {
      const selected = this.#resolved(target);
      if (erase && !selected) return;
      const found = await this.find({ document: workspace.marked(selected), selected, point, erase });
      this.#add(target === "removal" ? target : selected, { ...found, erase });
    });
  }

  /** Makes the mask that of the objects under it or, unless it `snaps`, of the picture's main subject. @param {boolean} snaps */
  search(snaps) {
    const { workspace } = this;
    const target = this.#target();
    workspace.enqueue(async () => {
      const id = this.#resolved(target);
      const found = await this.find({ document: workspace.marked(id), selected: snaps ? id : 0 });
      if (id) workspace.change(id, { marks: [found] });
      else this.#add(0, found, "Subject");
    });
  }

  /** A mask file: a new region, or else what is removed, cut out or not yet selected. @param {Stamp} stamp @param {string} name */
  stamp(stamp, name) {
    const { workspace } = this;
    const { item, cutting, state } = workspace;
    if (item && (cutting || (!item.file && !item.marks.length))) workspace.change(item.id, { marks: [stamp] });
    else this.#add(state.tool === "remove" ? "removal" : 0, stamp, name);
  }

  /** @param {object} question @returns {Promise<Stamp>} */
  async find(question, label = "Finding the object") {
    const { blobs } = await this.server.ask("find", question, { label });
    return { mask: (await this.server.open(blobs[0], "the selection", true)).id, found: true };
  }

  /** What a mark made now is for. "region" is the one that an earlier, pending mark is about to start. */
  #target() {
    const { item, cutting, state } = this.workspace;
    if (state.tool === "remove") return "removal";
    return item && (cutting || !item.file) ? item.id : "region";
  }

  /** An object's id, or 0 for none yet. @param {number | string} target */
  #resolved(target) {
    const { item } = this.workspace;
    if (target === "region") return item && !item.file ? item.id : 0;
    return this.workspace.find(+target)?.id ?? 0;
  }

  /** @param {number | string} target @param {Mark} mark */
  #add(target, mark, name = "") {
    const { workspace } = this;
    const item = workspace.find(this.#resolved(target));
    if (item) return workspace.change(item.id, { marks: [...item.marks, mark] });
    if (mark.erase) return;
    if (target === "removal") workspace.edit({ removals: [...(workspace.document?.removals ?? []), { marks: [mark] }] });
    else workspace.add({ ...workspace.options.region, marks: [mark], name });
  }
}
