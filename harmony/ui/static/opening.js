// What becomes of the files that are dropped, pasted or picked. One that is refused leaves everything as it was.

/** @import { Doc, Mark, Opened } from "./types.js" */
/** @import { Marking } from "./marking.js" */
/** @import { Server } from "./server.js" */
/** @import { Workspace } from "./workspace.js" */
import { stem } from "./dom.js";
import { Refusal } from "./server.js";

export class Opening {
  /** @param {Workspace} workspace @param {Server} server @param {Marking} marking */
  constructor(workspace, server, marking) {
    this.workspace = workspace;
    this.server = server;
    this.marking = marking;
  }

  /** With no role, the first picture is the scene, a mask is a region of it, and any other picture an object on it.
   * @param {File[]} files @param {string} [role] "picture", "object", "mask" or "source" */
  receive(files, role) {
    const { workspace } = this;
    const sent = Promise.allSettled(files.map((file) => this.server.open(file, file.name, role === "mask")));
    return workspace.enqueue(async () => {
      const results = await sent;
      const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
      const opened = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
      const rank = (/** @type {Opened} */ file) => 2 * +file.masklike + +file.transparent;
      if (opened.length && (role === "picture" || (!role && !workspace.document))) {
        const [scene] = opened.toSorted((a, b) => rank(a) - rank(b));
        this.picture(opened.splice(opened.indexOf(scene), 1)[0]);
      }
      for (const file of opened) await this.#use(file, role).catch((error) => errors.push(error));
      if (errors.length) workspace.fail(new Refusal(errors.map((error) => error.message).join("\n")));
    });
  }

  /** @param {Opened} file @param {string} [role] */
  async #use(file, role) {
    const { workspace } = this;
    if (!workspace.document) throw new Refusal(`Open a picture first, and then ${file.name}.`);
    if (role === "source") return workspace.change(workspace.selected, { source: file.id });
    if (role === "object" || !file.masklike) return this.#object(file, !role);
    try {
      await this.marking.stamp(file.id, stem(file.name));
    } catch (error) {
      if (role !== "mask" && file.transparent) return this.#object(file, !role); // a logo, say
      throw new Refusal(`${file.name}: ${/** @type {Error} */ (error).message}`);
    }
    if (!role) workspace.say({ text: `${file.name} is used as a mask.`, offers: this.#instead(file, "Place it instead") });
  }

  /** @param {Opened} file */
  picture(file) {
    const { model, inpaint_model, enhance_model } = this.workspace.document ?? {};
    this.#start({ ...this.workspace.options.blank, picture: file.id, model, inpaint_model, enhance_model });
  }

  /** @param {Doc} document @param {number | null} divider */
  #start(document, divider = null) {
    const { workspace } = this;
    const view = { view: "result", comparing: divider !== null, divider: divider ?? 0.5 };
    Object.assign(workspace.state, { tool: "move", cutting: false, tinted: false, subtracting: false, ...view });
    workspace.commit(document, { selected: document.objects.at(-1)?.id ?? 0 });
  }

  /** A photo's subject is cut out. If none is found, its mask tools open. @param {Opened} file @param {boolean} guessed */
  async #object(file, guessed) {
    const { workspace } = this;
    const { blank, cutout } = workspace.options;
    const sun = workspace.document?.objects.findLast((item) => item.sun)?.sun ?? null;
    const offers = guessed ? this.#instead(file, "Open it instead", "Take its light") : undefined;
    /** @type {Mark[]} */
    let marks = [{ mask: null }];
    let failure;
    try {
      if (!file.transparent) marks = [await this.marking.find({ document: { ...blank, picture: file.id } }, "Cutting out the subject")];
    } catch (error) {
      [marks, failure] = [[], error];
    }
    Object.assign(workspace.state, { tool: failure ? "brush" : "move", cutting: false, comparing: false });
    workspace.add({ ...cutout, name: stem(file.name), file: file.id, marks, sun });
    workspace.set({ cutting: !!failure });
    if (failure) workspace.fail(failure, offers);
    else if (offers && !file.transparent) workspace.say({ text: `${file.name} is cut out and placed.`, offers });
  }

  /** Other uses for a file, each of which first takes back the guess. @param {Opened} file @param {string[]} names */
  #instead(file, ...names) {
    const { workspace } = this;
    /** @type {Record<string, () => unknown>} */
    const uses = {
      "Open it instead": () => this.picture(file),
      "Take its light": () => this.#use(file, "source"),
      "Place it instead": () => this.#use(file, "object"),
    };
    const instead = (/** @type {string} */ name) => () =>
      workspace.enqueue(() => {
        workspace.history.travel(-1);
        workspace.state.tool = "move";
        return uses[name]();
      });
    return Object.fromEntries(names.map((name) => [name, instead(name)]));
  }

  /** @param {string} name */
  example(name) {
    const { document, divider } = this.workspace.options.examples[name];
    return this.workspace.enqueue(async () => {
      let text = JSON.stringify(document);
      const send = async (/** @type {string} */ path) => {
        const { id } = await this.server.open(await this.server.example(path), path.split("/")[1], path.startsWith("masks/"));
        text = text.replaceAll(path, id);
      };
      await Promise.all([...new Set(text.match(/\w+\/[\w-]+\.\w+/g))].map(send));
      this.#start(JSON.parse(text), divider);
    });
  }
}
