// Asks for all that the page shows: the picture at once, and whatever can wait when the visitor's hands are still.

/** @import { Box, Doc, Placement, Scene } from "./types.js" */
/** @import { Server } from "./server.js" */
/** @import { Viewport } from "./viewport.js" */
/** @import { Workspace } from "./workspace.js" */
import { Feed } from "./feed.js";
import { Follower } from "./follower.js";
import { Unreachable } from "./server.js";

const [PAUSE, REST, RETRY] = [70, 160, 1500]; // ms

export class Previews {
  /** @type {{selected: number, rest: string, placement: Placement, boxes: Box[], images: ImageBitmap[]} | null} */
  lifted = null;
  /** @type {{lights: {name: string, light: number[]}[], code: Record<string, number>, images: ImageBitmap[]} | null} */
  strip = null;
  /** @type {{axes: {index: number, label: string, idle: boolean}[], decomposes: boolean} | null} */
  model = null;
  /** @type {(() => void)[]} */
  listeners = [];
  dragging = false; // a cut-out, which the canvas draws by itself meanwhile
  pressed = false;
  resting = true;
  #timer = 0;
  #turn = 0;
  /** @type {Doc | null} */
  #matched = null;
  /** @type {unknown} */
  #reported = null;

  /** @param {Workspace} workspace @param {Server} server @param {Viewport} viewport */
  constructor(workspace, server, viewport) {
    this.workspace = workspace;
    this.viewport = viewport;
    const changed = () => this.#changed();
    /** @param {string} name @param {(found: any, request: any) => void} take @returns {Follower<object>} */
    const follow = (name, take, label = "") =>
      new Follower(async (request) => {
        const answer = request && (await server.ask(name, request, { label }).catch((error) => (take(null, null), Promise.reject(error))));
        take(answer && { ...answer.facts, images: await Promise.all(answer.blobs.map((blob) => createImageBitmap(blob))) }, request);
      }, changed);
    this.result = new Feed(server, changed);
    this.before = new Feed(server, changed);
    this.extras = {
      model: follow("sliders", (found) => (this.model = found), "Loading the model"),
      strip: follow("strip", (found) => (this.strip = found)),
      lifted: follow("lifted", (found, request) => (this.lifted = found && { ...found, selected: request.selected, rest: rest(request) })),
    };
  }

  get shown() {
    return this.result.shown;
  }

  /** Whether the picture on the screen is the one that the pointer's marks would go on. */
  get ready() {
    return !!this.shown && this.shown.scene.document.picture === this.workspace.scene?.document.picture;
  }

  /** Whether the screen shows the document as it is now. */
  get current() {
    return JSON.stringify(this.shown?.scene.document) === JSON.stringify(this.workspace.scene?.document);
  }

  get busy() {
    return !this.resting || this.#followers.some((follower) => follower.busy);
  }

  get #followers() {
    return [...[this.result, this.before].flatMap((feed) => [feed.quick, feed.detail]), ...Object.values(this.extras)];
  }

  /** @param {number} id */
  facts(id) {
    return this.ready ? this.shown?.objects.find((facts) => facts.id === id) : undefined;
  }

  /** The selected cut-out's pieces, while it is somewhere that the picture does not show yet. */
  get sprite() {
    const { lifted, shown, workspace } = this;
    const { item, scene } = workspace;
    if (!lifted || !scene || !item || this.result.quick.failure || lifted.selected !== item.id) return null;
    const was = shown?.scene.document.objects.find(({ id }) => id === item.id)?.placement;
    const moved = was && JSON.stringify(was) !== JSON.stringify(item.placement);
    return moved && scene.view === "result" && lifted.rest === rest({ ...scene, selected: item.id }) ? lifted : null;
  }

  update() {
    if (!this.dragging) this.#askNow(true);
    if (this.dragging || this.lifted?.selected !== this.workspace.selected) this.#lift();
    clearTimeout(this.#timer);
    const turn = ++this.#turn;
    this.resting = false;
    this.#timer = setTimeout(() => (this.dragging ? this.#askNow() : this.#atRest(turn)), this.dragging ? PAUSE : REST);
  }

  /** Resolves when the screen shows the document, or has failed to even on another try. */
  async settled() {
    if (this.result.quick.failure) this.result.quick.forget();
    this.#askNow();
    while (this.result.quick.busy) await this.result.quick.busy;
  }

  /** In a `draft`, the objects are not yet matched anew to a changed enhancement, which would slow its slider. */
  #askNow(draft = false) {
    const { scene, state, cutting, document } = this.workspace;
    if (!draft || cutting || !document?.objects.length || this.#matched?.picture !== document.picture) this.#matched = document;
    const matched = this.#matched?.whole.enhance;
    this.result.quick.want(scene && { ...scene, matched: matched === document?.whole.enhance ? undefined : matched });
    this.before.quick.want(scene && state.comparing && !cutting ? { ...scene, view: "before", selected: 0 } : null);
    this.extras.model.want({ model: document?.model });
  }

  #lift(again = false) {
    const { item, cutting, state, document, selected } = this.workspace;
    if (!item?.placement || item.hidden || cutting || state.tool !== "move" || !document) return;
    const fresh = this.lifted?.selected === selected && this.lifted.rest === rest({ document, selected });
    return again || !(fresh || this.extras.lifted.busy) ? this.extras.lifted.want({ document, selected }) : null;
  }

  /** One after another, and given up at the next change. @param {number} turn */
  async #atRest(turn) {
    const steps = [
      () => (this.#askNow(), Promise.all([this.result.quick.busy, this.before.quick.busy])),
      () => this.#lift(true),
      () => this.#sharpen(this.result),
      () => this.#sharpen(this.before),
      () => this.workspace.cutting || this.extras.strip.want(this.#stripQuestion),
    ];
    for (const step of steps) {
      if (turn !== this.#turn) return;
      if (!this.pressed && !this.result.quick.failure) await step();
    }
    if (turn !== this.#turn) return;
    this.resting = true;
    if (this.#followers.some(({ failure }) => failure instanceof Unreachable)) this.#timer = setTimeout(() => this.#retry(), RETRY);
    this.#changed();
  }

  #retry() {
    for (const follower of this.#followers) if (follower.failure) follower.forget();
    this.update();
  }

  /** @param {Feed} feed */
  #sharpen(feed) {
    const window = this.viewport.window;
    return feed.detail.want(feed.shown && window && { scene: feed.shown.scene, ...window });
  }

  /** The thumbnails each replace the selected light, so they do not depend on it. */
  get #stripQuestion() {
    const { document, selected } = this.workspace;
    if (!document) return null;
    const unlit = selected ? { objects: this.workspace.changed(selected, { light: [] }) } : { whole: { ...document.whole, light: [] } };
    return { document: { ...document, ...unlit }, selected };
  }

  #changed() {
    const { workspace, shown } = this;
    const { failure, busy } = this.result.quick;
    if (shown) this.viewport.show(shown.scene.document.picture, shown.size);
    if (!busy && failure !== this.#reported) {
      if (failure) workspace.notice = { text: /** @type {Error} */ (failure).message, error: true };
      else if (workspace.notice?.text === /** @type {Error} */ (this.#reported).message) workspace.notice = null;
      this.#reported = failure;
    }
    this.#pin();
    for (const listener of this.listeners) listener();
  }

  /** A new cut-out stays where the server first put it. */
  #pin() {
    const { workspace } = this;
    for (const { id, file, placement } of workspace.cutting ? [] : (workspace.document?.objects ?? [])) {
      const asked = this.shown?.scene.document.objects.find((item) => item.id === id && item.file === file && !item.placement);
      const found = asked && !placement && this.facts(id)?.placement;
      if (!found || !workspace.document) continue;
      workspace.history.amend({ document: { ...workspace.document, objects: workspace.changed(id, { placement: found }) } });
      workspace.notify();
    }
  }
}

/** All of a document but where its selected object is. @param {Omit<Scene, "view">} scene */
function rest({ document, selected }) {
  return JSON.stringify({ ...document, objects: document.objects.map((item) => (item.id === selected ? { ...item, placement: null } : item)) });
}
