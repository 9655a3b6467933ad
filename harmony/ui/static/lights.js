// The parts of the light panel that come from the server: the model's sliders, the strip, and the light's source.

/** @import { Previews } from "./previews.js" */
/** @import { Server } from "./server.js" */
import { all, assign, cover, make, one, penOf } from "./dom.js";
import { Follower } from "./follower.js";

export class Lights {
  /** @type {Previews["model"]} */
  #model = null;
  /** @type {Previews["strip"]} */
  #strip = null;

  /** @param {HTMLElement} root @param {Previews} previews @param {Server} server */
  constructor(root, previews, server) {
    this.previews = previews;
    this.groups = all(root, ".axes");
    this.sliders = all(root, ".axes .slider");
    this.strip = one(root, ".strip");
    /** @type {HTMLCanvasElement} */
    const canvas = one(root, ".source canvas");
    /** @type {Follower<string>} */
    this.source = new Follower(async (picture) => {
      penOf(canvas).reset();
      if (picture) cover(canvas, await createImageBitmap((await server.ask("preview", { document: { picture } })).blobs[0]));
    }, () => previews.workspace.notify());
  }

  refresh() {
    const { model, strip, workspace } = this.previews;
    if (model !== this.#model) this.#arrange((this.#model = model));
    if (strip !== this.#strip) this.#fill((this.#strip = strip));
    strip?.lights.forEach(({ light }, n) => assign(this.strip.children[n], { ariaPressed: `${`${light}` === `${workspace.lit.light}`}` }));
    this.source.want(workspace.lit.source);
  }

  /** @param {Previews["model"]} model */
  #arrange(model) {
    const long = model?.axes.some(({ label }) => label.length > 12);
    for (const { index, label, idle } of model?.axes ?? []) {
      const slider = this.sliders[index];
      one(slider, "span").textContent = label;
      for (const input of all(slider, "input")) input.ariaLabel = label;
      slider.classList.toggle("long", long);
      this.groups[+idle].append(slider);
    }
  }

  /** Buttons are reused, so that none vanishes under a finger. @param {Previews["strip"]} strip */
  #fill(strip) {
    const { workspace } = this.previews;
    for (const extra of [...this.strip.children].slice(strip?.lights.length ?? 0)) extra.remove();
    strip?.lights.forEach(({ name, light }, n) => {
      const button = this.strip.children[n] ?? this.strip.appendChild(make("button", {}, make("canvas", { width: 128, height: 128 }), make("span")));
      Object.assign(button, { onclick: () => workspace.change(workspace.selected, { light }) });
      one(button, "span").textContent = name;
      cover(one(button, "canvas"), strip.images[n]);
    });
  }
}
