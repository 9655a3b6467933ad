// One tab's document: its pictures, marks and settings, and the previews that follow from them.

import { Follower, Server, ServerError } from "./server.js";
import { Stage } from "./stage.js";
import { Toolbar, make } from "./toolbar.js";

const ZERO = Array(8).fill(0);
const CENTRED = { x: 0.5, y: 0.5, width: 0.4, rotate: 0, flip: false };
const EVERYTHING = { points: [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0], [1, 1]], size: 1 };
const onSlider = (value) => +(Math.round(Math.min(3, Math.max(-3, value)) * 20) / 20).toFixed(2);

export class Editor {
  /** `showSliders` makes the page's light sliders take the values of `this.sliders`. */
  constructor(element, root, options, showSliders) {
    Object.assign(this, { options, showSliders, tab: options.tab, picture: null, second: null, settings: {} });
    Object.assign(this, { history: [[]], now: 0, placement: CENTRED, cutting: false, tinted: false, tool: "compare" });
    Object.assign(this, { sliders: ZERO, origin: ZERO, images: {}, maskShows: [], opening: Promise.resolve(), tasks: 0 });
    this.brush = { size: this.tab === "inpaint" ? 0.03 : 0.06, softness: 0 };
    this.server = new Server(root, (what, share) => this.showProgress(what, share));
    this.toolbar = new Toolbar(element, this, options);
    this.stage = new Stage(this.toolbar.canvas, this);
    this.followers = {
      result: this.follow("result", (request) => (this.resultShows = request?.placement)),
      mask: this.follow("mask", (request) => (this.maskShows = request?.marks ?? [])),
      before: this.follow("before"),
      cutout: this.follow("cutout"),
      code: new Follower((request) => this.server.json("light", request), (light) => this.showCode(light), (error) => this.fail(error)),
      strip: new Follower((request) => this.loadStrip(request), (nodes) => this.toolbar.strip.replaceChildren(...(nodes ?? [])), () => {}),
    };
    (window.harmonyEditors ??= {})[this.tab] = this;
    this.update();
  }

  follow(name, note = () => {}) {
    const show = (loaded) => {
      this.images[name] = loaded?.bitmap;
      note(loaded?.request);
      this.stage.draw();
      if (name !== "result") return;
      this.note = loaded?.note;
      if (!this.failure) this.say(this.hint);
      this.toolbar.root.dispatchEvent(new CustomEvent("harmony-result", { bubbles: true, detail: loaded?.request }));
    };
    const load = async (request) => ({ request, ...(await this.server.preview(request)) });
    return new Follower(load, show, (error) => (show(null), this.fail(error)));
  }

  /** The picture on the stage. */
  get subject() {
    return this.cutting ? this.second : this.picture;
  }

  get marks() {
    return this.history[this.now];
  }

  get masking() {
    return this.cutting || "mask" in this.options.slots;
  }

  get painting() {
    return ["select", "brush", "erase"].includes(this.tool);
  }

  get tools() {
    if (this.masking) return ["select", "brush", "erase", "pan", ...(this.cutting ? [] : ["compare"])];
    return [...(this.tab === "place" && this.second ? ["move"] : []), "pan", "compare"];
  }

  /** Strokes that the server's picture of the mask does not hold yet. */
  get pendingStrokes() {
    return this.masking ? this.marks.slice(this.maskShows.length).filter((mark) => mark.points) : [];
  }

  get resultIsStale() {
    return JSON.stringify(this.resultShows) !== JSON.stringify(this.placement);
  }

  /** What is still missing before there can be a result, as a sentence. */
  get missing() {
    if (this.cutting) return "Paint over the object or pick it with Click object, then press Place it.";
    if (!this.picture) return this.options.prompt;
    if (this.tab === "place" && !this.second) return "Now drop or open the object to put on this background.";
    if (!this.masking || this.marks.length) return null;
    return `Paint over ${this.tab === "inpaint" ? "what should go" : "the pasted object"}, pick it with Click object, or open a mask.`;
  }

  /** What the page says while nothing is wrong or at work. */
  get hint() {
    return (this.subject && (this.missing ?? this.note)) || "";
  }

  get document() {
    const { tab, marks, placement, settings } = this;
    const light = this.sliders.map((value, n) => +(value - this.origin[n]).toFixed(3));
    return { tab, picture: this.picture?.id, second: this.second?.id, marks, placement, light, ...settings };
  }

  /** Bring the previews, the toolbar and the stage in step with the document. */
  update() {
    if (!this.tools.includes(this.tool)) this.tool = this.tools[0];
    this.request();
    this.toolbar.refresh();
    this.stage.draw();
  }

  /** Ask for the previews that the document needs. Each is drawn when it comes. */
  request() {
    const { followers, missing, tab, document } = this;
    const { picture, second, marks, placement, model, invert, feather, shrink } = document;
    const placed = tab === "place" && !missing;
    const edge = this.cutting ? {} : { invert, feather, shrink };
    const wanted = {
      result: missing || this.unsized ? null : document,
      mask: this.masking && marks.length ? { tab, picture: this.subject.id, marks, ...edge, view: "mask" } : null,
      cutout: placed ? { tab, picture, second, marks, view: "cutout" } : null,
      before: placed && this.tool === "compare" ? { tab, picture, second, marks, placement, model, ...edge, view: "before" } : null,
      code: tab === "light" && picture ? { tab, picture, second, model } : null,
    };
    if (!this.failure) this.say(this.hint);
    this.track(Promise.all(Object.entries(wanted).map(([name, request]) => followers[name].want(request))));
  }

  /** The user has changed something, so an old error no longer stands. */
  forgive() {
    this.failure = null;
    for (const follower of Object.values(this.followers)) follower.retry();
  }

  changed() {
    this.forgive();
    this.update();
  }

  /** Marks the canvas busy until the work is done, and shows its error. */
  async track(work) {
    this.toolbar.root.ariaBusy = ++this.tasks > 0;
    await work.catch((error) => this.fail(error));
    this.toolbar.root.ariaBusy = --this.tasks > 0;
  }

  say(text, isError = false) {
    this.toolbar.message.textContent = text;
    this.toolbar.message.classList.toggle("harmony-error", isError);
  }

  fail(error) {
    if (!(error instanceof ServerError)) console.error(error);
    this.failure = error;
    this.expired ||= error.expired;
    this.say(error.message, true);
  }

  showProgress(what, share) {
    const { bar } = this.toolbar;
    bar.hidden = !what;
    if (share) bar.value = share;
    else bar.removeAttribute("value");
    if (!this.failure) this.say(what ? `${what}…` : this.hint);
  }

  /** Takes the values of the page's controls. */
  configure(values) {
    const entries = Object.entries(values).filter(([, value]) => value !== null);
    const sliders = entries.filter(([name]) => name.startsWith("light")).map(([, value]) => value);
    if (sliders.length === ZERO.length) this.sliders = sliders;
    const before = this.settings.model;
    this.settings = Object.fromEntries(entries.filter(([name]) => !name.startsWith("light")));
    if (before && before !== this.settings.model) return this.resetLight(); // another model has other axes
    this.forgive();
    this.request(); // redrawing the same pixels would only hold up the new ones
  }

  setLight(offsets) {
    this.sliders = this.origin.map((value, n) => onSlider(value + offsets[n]));
    this.showSliders();
    this.changed();
  }

  resetLight() {
    this.setLight(ZERO);
  }

  showCode(light) {
    if (!light) return;
    this.origin = light.code.map(onSlider);
    this.resetLight();
    const { tab, picture, second, model } = this.document;
    this.track(this.followers.strip.want({ document: { tab, picture, second, model, thumbnail: true }, lights: light.strip }));
  }

  async loadStrip({ document, lights }) {
    await this.followers.result.busy;
    const nodes = [];
    for (const { name, light } of lights) {
      const bitmap = await this.server.bitmap({ ...document, light });
      const canvas = make("canvas", { width: bitmap.width, height: bitmap.height });
      canvas.getContext("2d").drawImage(bitmap, 0, 0);
      nodes.push(this.toolbar.thumbnail(name, canvas, () => this.setLight(light)));
    }
    return nodes;
  }

  use(tool) {
    this.tool = tool;
    this.update();
  }

  toggleTint() {
    this.tinted = !this.tinted;
    this.update();
  }

  setMarks(marks) {
    this.history = [...this.history.slice(0, ++this.now), marks];
    this.changed();
  }

  addMark(mark) {
    this.setMarks([...this.marks, mark]);
  }

  travel(steps) {
    if (!this.masking || !this.history[this.now + steps]) return;
    this.now += steps;
    this.changed();
  }

  select([x, y], erase) {
    if (Math.min(x, y) < 0 || Math.max(x, y) > 1) return;
    const { subject } = this;
    this.failure = null;
    const found = this.server.json("select", { picture: subject.id, x, y }, "Finding the object");
    this.track(found.then(({ id }) => subject === this.subject && this.addMark({ mask: id, erase, found: true })));
  }

  /** Makes the mask that of the objects under it or, if it is empty, of the picture's main subject. */
  async search() {
    const { subject, marks } = this;
    this.failure = null;
    const { id } = await this.server.json("search", { picture: subject.id, marks }, "Finding the object");
    if (subject === this.subject && marks === this.marks) this.setMarks([{ mask: id, found: true }]);
  }

  nudge(change) {
    if (this.tab !== "place") return;
    this.placement = { ...this.placement, ...change };
    this.changed();
  }

  cut(cutting) {
    Object.assign(this, { cutting, tool: cutting ? "select" : "move" });
    this.stage.fit();
    if (cutting && this.second.transparent && !this.marks.length) {
      this.tool = "erase"; // it is cut out already, so all of it starts selected
      return this.addMark(EVERYTHING);
    }
    this.changed();
    return this.track(this.sizeNewCutout());
  }

  dropSecond() {
    this.second = null;
    this.changed();
  }

  /** Dropped or pasted files fill the empty slots in order. One more replaces the picture, or the second picture. */
  receive(files, slot) {
    const slots = Object.keys(this.options.slots);
    const first = slot ?? (files.length === 1 && this.picture && !this.expired && slots.includes("second") ? "second" : "picture");
    slots.slice(slots.indexOf(first)).forEach((name, n) => files[n] && this.open(name, files[n]));
  }

  /** Files open one after another. One that is refused leaves everything as it was. */
  open(slot, file) {
    this.opening = this.opening.then(() => this.track(this.load(slot, file)));
    this.track(this.opening);
    return this.opening;
  }

  async load(slot, file) {
    const { maxUpload } = this.options;
    if (file.size > maxUpload) throw new ServerError(`${file.name} is over the limit of ${maxUpload / 2 ** 20} MB.`);
    if (slot === "mask" && !this.picture) throw new ServerError("Open the picture first, and then its mask.");
    this.failure = null;
    const query = { name: file.name, ...(slot === "mask" && { mask_for: this.picture.id }) };
    const opened = await this.server.json("open", file, `Opening ${file.name}`, query);
    if (slot === "mask") {
      if (!this.painting || this.tool === "select") this.tool = "brush";
      return this.setMarks([{ mask: opened.id }]);
    }
    opened.bitmap = await this.server.bitmap({ tab: this.tab, picture: opened.id, view: "before" });
    const again = this.expired && this[slot]?.name === file.name;
    this[slot] = { ...opened, name: file.name };
    this.expired = false;
    this.images.result = null;
    if (slot === (this.tab === "place" ? "second" : "picture")) {
      // A new picture starts a new mask, but strokes outlive a picture that had only expired.
      Object.assign(this, { history: [again ? this.marks.filter((mark) => mark.points) : []], now: 0, images: {} });
      if (this.tab === "place" && !again) this.startPlacing();
      else if (this.masking) this.tool = "brush";
    }
    if (this.tab === "light") this.sliders = this.origin;
    this.stage.fit();
    this.changed();
    if (slot === "second" && this.cutting && !again) {
      await this.search(); // if it finds nothing, the mask tools stay open
      await this.cut(false);
    }
    await this.sizeNewCutout();
  }

  startPlacing() {
    Object.assign(this, { placement: CENTRED, unsized: true });
    this.cutting = !this.second.transparent;
    this.tool = this.cutting ? "brush" : "move";
  }

  /** Once there is a cut-out and a background for it, what is visible of it takes up about half of the view. */
  async sizeNewCutout() {
    if (!this.unsized || this.missing) return;
    const { tab, picture, second, marks } = this.document;
    const { width, height } = await this.server.bitmap({ tab, picture, second, marks, view: "cutout" });
    const [across, down] = this.picture.size;
    this.unsized = false;
    this.nudge({ width: Math.min(0.5, (0.6 * down * width) / height / across) });
  }

  openExample(example) {
    const steps = async () => {
      const slots = Object.keys(this.options.slots).filter((slot) => example[slot]);
      const files = await Promise.all(slots.map((slot) => this.server.example(example[slot])));
      Object.assign(this, { second: null, cutting: false });
      for (const [n, slot] of slots.entries()) await this.open(slot, files[n]);
      if (example.placement) this.placement = { ...CENTRED, ...example.placement };
      this.stage.divider = example.divider ?? 0.5;
      this.use(example.placement ? "move" : "compare");
    };
    this.track(steps());
  }

  download(view, kind) {
    const save = async () => {
      await this.opening;
      if (this.missing) throw new ServerError(this.missing);
      const format = { result: kind, layers: "psd" }[view] ?? "png"; // a mask must stay exact, and an object transparent
      const shown = view === "result" ? (this.settings.view ?? view) : view;
      this.failure = null;
      const response = await this.server.call("export", { ...this.document, view: view === "layers" ? "result" : shown, format }, "Rendering at full size");
      const href = URL.createObjectURL(await response.blob());
      make("a", { href, download: `${this.picture.name.replace(/\.[^.]*$/, "")}-${shown}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    };
    this.track(save());
  }
}
