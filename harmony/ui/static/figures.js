// The dialog that shows the papers' figures.

/** @import { Server } from "./server.js" */
/** @import { Workspace } from "./workspace.js" */
import { make, one } from "./dom.js";
import { Follower } from "./follower.js";

export class Figures {
  figure = "decomposition";
  /** @type {{id: string, picture?: string} | null} */
  #truth = null;

  /** @param {HTMLElement} root @param {Workspace} workspace @param {Server} server */
  constructor(root, workspace, server) {
    this.workspace = workspace;
    this.server = server;
    /** @type {HTMLDialogElement} */
    this.dialog = one(root, ".figures");
    this.plate = one(this.dialog, ".plate");
    /** @type {HTMLAnchorElement} */
    this.link = one(this.dialog, "a");
    /** @type {Follower<{figure: string}>} */
    this.follower = new Follower((request) => this.#load(request), () => {});
  }

  /** The ground truth, if it was given for this picture. */
  get truth() {
    return this.#truth?.picture === this.workspace.document?.picture ? this.#truth?.id : undefined;
  }

  /** @param {string} [figure] */
  show(figure = this.figure) {
    const { document, selected } = this.workspace;
    this.figure = figure;
    if (!this.dialog.open) this.dialog.showModal();
    if (!this.plate.querySelector("img") && !this.follower.busy) this.follower.forget();
    const asked = { document, selected, figure, truth: this.truth };
    return this.workspace.track(Promise.resolve(this.follower.want(asked)));
  }

  /** @param {File} [file] With none, it is forgotten. */
  async takeTruth(file) {
    try {
      this.#truth = file ? { id: (await this.server.open(file, file.name)).id, picture: this.workspace.document?.picture } : null;
      await this.show(file && "comparison");
    } catch (error) {
      this.#say(error);
    }
  }

  refresh() {
    const [doing] = [...this.server.progress.values()].at(-1) ?? [];
    if (doing && this.follower.busy) this.#say(`${doing}…`);
  }

  /** @param {{figure: string} | null} request */
  async #load(request) {
    if (!request) return;
    this.#say("Drawing…");
    try {
      const { blobs } = await this.server.ask("figure", request, { label: "Drawing" });
      const href = URL.createObjectURL(new Blob(blobs, { type: "image/png" }));
      Object.assign(this.link, { href, download: `${request.figure}.png` });
      this.plate.replaceChildren(make("img", { src: href, alt: one(this.dialog, `[data-do="figure ${request.figure}"]`).title }));
    } catch (error) {
      this.#say(error);
    }
  }

  /** @param {unknown} what */
  #say(what) {
    URL.revokeObjectURL(this.link.href);
    this.link.removeAttribute("href");
    this.plate.replaceChildren(make("p", { role: "alert" }, what instanceof Error ? what.message : `${what}`));
  }
}
