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
    const added = this.#later(() => this.#add(target, mark));
    workspace.track(added.then(() => previews.settled()).finally(() => workspace.strokes.delete(stroke)));
  }

  /** @param {Point} point @param {boolean} erase */
  click(point, erase) {
    const { workspace } = this;
    if (point.some((share) => share < 0 || share > 1)) return;
    const target = this.#target();
    this.#later(async () => {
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
    this.#later(async () => {
      const id = this.#resolved(target);
      const found = await this.find({ document: workspace.marked(id), selected: snaps ? id : 0 });
      if (id) workspace.change(id, { marks: [found] });
      else this.#add(0, found, "Subject");
    });
  }

  /** A mask file is what to remove or to cut out, or else a region: the selected one, if it covers that.
   * @param {string} mask @param {string} name */
  async stamp(mask, name) {
    const { workspace } = this;
    const [target, { cutting }] = [this.#target(), workspace];
    const selected = this.#resolved(target);
    const { facts } = await this.server.ask("fit", { document: workspace.marked(selected), selected, mask });
    if (selected && (cutting || facts.overlaps)) workspace.change(selected, { marks: [{ mask }] });
    else this.#add(target === "removal" ? target : 0, { mask }, name);
  }

  /** @param {object} question @returns {Promise<Stamp>} */
  async find(question, label = "Finding the object") {
    const { blobs } = await this.server.ask("find", question, { label });
    return { mask: (await this.server.open(blobs[0], "the selection", true)).id, found: true };
  }

  /** After what is pending, unless that opens another picture. @param {() => unknown} task */
  #later(task) {
    const { workspace } = this;
    const picture = workspace.document?.picture;
    return workspace.enqueue(() => picture === workspace.document?.picture && task());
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
