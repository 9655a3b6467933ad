// The state of the page: the document with its history, what is selected, the tool, and the work that is pending.

/** @import { Doc, Item, Notice, Options, Scene, Stroke, Whole } from "./types.js" */
import { History } from "./history.js";
import { Refusal } from "./server.js";

export class Workspace {
  history = new History();
  state = {
    tool: "move",
    cutting: false, // the canvas shows the selected cut-out's own photo
    view: "result",
    comparing: false,
    divider: 0.5,
    tinted: false,
    subtracting: false,
    clicking: false, // the Remove tool takes clicks, not strokes
    size: 6, // the brush's, in per cent of the longer side
    softness: 0,
    format: "png",
  };
  /** @type {Notice | null} */
  notice = null;
  /** @type {Set<Stroke>} Those that the picture does not show yet. */
  strokes = new Set();
  /** @type {(() => void)[]} */
  listeners = [];
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();
  queued = 0;
  running = 0;

  /** @param {Options} options */
  constructor(options) {
    this.options = options;
  }

  get document() {
    return this.history.current.document;
  }

  /** The selected object. With none, it is the whole picture that is selected. */
  get item() {
    return this.find(this.history.current.selected);
  }

  get selected() {
    return this.item?.id ?? 0;
  }

  get lit() {
    return this.item ?? this.document?.whole ?? this.options.blank.whole;
  }

  get cutting() {
    return this.state.cutting && !!this.item?.file;
  }

  /** @returns {Scene | null} */
  get scene() {
    const { document, state, selected } = this;
    if (this.cutting) return { document: this.marked(selected), view: "result", selected: 0 };
    return document && { document, view: state.view, selected: state.view === "result" ? 0 : selected };
  }

  /** A document of only the picture that an object's marks lie on, and those marks. @param {number} id @returns {Doc} */
  marked(id) {
    const [item, { blank, region }] = [this.find(id), this.options];
    const objects = item ? [{ ...region, id, marks: item.marks, harmonize: false }] : [];
    return { ...blank, picture: item?.file ?? this.document?.picture ?? "", objects };
  }

  /** @param {number} id */
  find(id) {
    return this.document?.objects.find((item) => item.id === id);
  }

  notify() {
    const { state } = this;
    state.cutting = this.cutting;
    if (state.tool === "erase" && !this.item) state.tool = "brush";
    if (state.cutting && ["move", "remove"].includes(state.tool)) state.tool = "select";
    for (const listener of this.listeners) listener();
  }

  /** @param {Partial<Workspace["state"]>} state */
  set(state) {
    Object.assign(this.state, state);
    this.notify();
  }

  /** @param {number} selected */
  select(selected) {
    if (selected !== this.selected) this.state.cutting = false;
    this.history.amend({ selected });
    this.notify();
  }

  /** @param {Doc | null} document @param {{selected?: number, gesture?: unknown}} options */
  commit(document, { selected = this.selected, gesture } = {}) {
    this.history.push(document, selected, gesture);
    this.notice = null;
    this.notify();
  }

  /** @param {Partial<Doc>} change @param {{selected?: number, gesture?: unknown}} [options] */
  edit(change, options) {
    if (this.document) this.commit({ ...this.document, ...change }, options);
  }

  /** Changes an object or, for 0, the whole picture. @param {number} id @param {Partial<Item & Whole>} change @param {unknown} [gesture] */
  change(id, change, gesture) {
    if (!this.document) return;
    if (id) this.edit({ objects: this.changed(id, change) }, { gesture });
    else this.edit({ whole: { ...this.document.whole, ...change } }, { gesture });
  }

  /** @param {number} id @param {Partial<Item>} change */
  changed(id, change) {
    return (this.document?.objects ?? []).map((item) => (item.id === id ? { ...item, ...change } : item));
  }

  /** Puts a new object in front, and selects it. @param {Item} item */
  add(item) {
    const objects = this.document?.objects ?? [];
    if (objects.length >= this.options.maxObjects) throw new Refusal(`A picture can hold ${this.options.maxObjects} objects.`);
    const id = Math.max(0, ...objects.map((each) => each.id)) + 1;
    this.edit({ objects: [...objects, { ...item, id, name: item.name || `Region ${id}` }] }, { selected: id });
  }

  /** @param {Notice | null} notice */
  say(notice) {
    this.notice = notice;
    this.notify();
  }

  /** @param {unknown} error @param {Notice["offers"]} [offers] */
  fail(error, offers) {
    if (!(error instanceof Refusal)) reportError(error);
    this.say({ text: error instanceof Error ? error.message : `${error}`, error: true, offers });
  }

  /** Runs a task after those before it, so that none is overtaken or dropped. @param {() => unknown} task */
  enqueue(task) {
    this.queued++;
    this.queue = this.track(this.queue.then(task).finally(() => this.queued--));
    return this.queue;
  }

  /** The page is busy until the work is done, and shows its error. @param {Promise<unknown>} work */
  async track(work) {
    this.running++;
    this.notify();
    await work.catch((error) => this.fail(error));
    this.running--;
    this.notify();
  }
}
