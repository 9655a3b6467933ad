// The line over the picture: what is being worked on, what went wrong, or what else a dropped file could be.

/** @import { Notice } from "./types.js" */
/** @import { Server } from "./server.js" */
/** @import { Workspace } from "./workspace.js" */
import { assign, make, one } from "./dom.js";

const OFFERED = 12_000; // ms

export class Notices {
  /** @type {Notice | null} */
  #offering = null;

  /** @param {HTMLElement} root @param {Workspace} workspace @param {Server} server */
  constructor(root, workspace, server) {
    this.box = one(root, ".notice");
    this.workspace = workspace;
    this.server = server;
  }

  refresh() {
    const { box, workspace } = this;
    const [doing, share] = [...this.server.progress.values()].at(-1) ?? [];
    const notice = doing ? null : workspace.notice;
    const textContent = doing ? `${doing}…` : (notice?.text ?? "");
    assign(box, { hidden: !textContent });
    box.classList.toggle("working", !!doing);
    box.classList.toggle("error", !!notice?.error);
    assign(one(box, "p"), { textContent });
    if (share) one(box, "progress").setAttribute("value", `${share}`);
    else one(box, "progress").removeAttribute("value");
    if (notice === this.#offering) return;
    this.#offering = notice;
    one(box, ".offers").replaceChildren(...Object.entries(notice?.offers ?? {}).map(([name, onclick]) => make("button", { onclick }, name)));
    if (notice && !notice.error) setTimeout(() => workspace.notice === notice && workspace.say(null), OFFERED);
  }
}
