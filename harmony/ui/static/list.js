// The list of objects, with the front one first and the whole picture last.

/** @import { Facts } from "./types.js" */
/** @import { Previews } from "./previews.js" */
/** @import { Stage } from "./stage.js" */
import { all, assign, cover, one } from "./dom.js";

export class List {
  /** @type {unknown} What the thumbnails were taken from. */
  #shown = null;

  /** @param {HTMLElement} root @param {Previews} previews @param {Stage} stage */
  constructor(root, previews, stage) {
    this.previews = previews;
    this.stage = stage;
    this.list = one(root, ".objects ul");
    this.row = one(/** @type {HTMLTemplateElement} */ (one(root, ".objects template")).content, "li");
  }

  refresh() {
    const { workspace, shown, resting } = this.previews;
    const { document, selected, cutting } = workspace;
    const items = document ? [...document.objects.toReversed(), { id: 0, name: "Whole picture", hidden: false }] : [];
    for (const extra of [...this.list.children].slice(items.length)) extra.remove();
    items.forEach(({ id, name, hidden }, n) => {
      const row = /** @type {HTMLElement} */ (this.list.children[n] ?? this.list.appendChild(this.row.cloneNode(true)));
      const [pick, eye] = all(row, "button");
      assign(one(pick, "span"), { textContent: name });
      assign(pick, { title: name, ariaPressed: `${id === selected}`, onclick: () => this.#pick(id) });
      assign(eye, { hidden: !id, ariaLabel: `Show ${name}`, ariaPressed: `${!hidden}`, onclick: () => workspace.change(id, { hidden: !hidden }) });
      pick.onpointerenter = pick.onpointerleave = ({ type }) => this.#highlight(type === "pointerenter" ? id : 0);
      const due = row.dataset.id !== `${id}` || (resting && shown !== this.#shown);
      if (due && shown && !cutting && !hidden) this.#picture(one(pick, "canvas"), this.previews.facts(id));
      assign(row.dataset, { id: `${id}` });
    });
    if (resting) this.#shown = shown;
  }

  /** @param {number} id */
  #pick(id) {
    const { workspace } = this.previews;
    if (workspace.find(id)?.file && !(workspace.cutting && id === workspace.selected)) workspace.state.tool = "move";
    workspace.select(id);
  }

  /** @param {number} id */
  #highlight(id) {
    this.stage.highlighted = id;
    this.stage.redraw();
  }

  /** @param {HTMLCanvasElement} canvas @param {Facts} [facts] */
  #picture(canvas, facts) {
    const image = this.previews.result.small.canvas;
    const places = facts?.outline.flat() ?? [];
    if (!places.length) return cover(canvas, image);
    const [across, down] = [image.width, image.height].map((side, n) => places.filter((_, at) => at % 2 === n).map((share) => share * side));
    const [left, top] = [Math.min(...across), Math.min(...down)];
    const [width, height] = [Math.max(...across) - left, Math.max(...down) - top];
    const side = Math.max(width, height, 8);
    cover(canvas, image, [left + (width - side) / 2, top + (height - side) / 2, side, side]);
  }
}
