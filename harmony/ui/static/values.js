// Reading and writing the value that a control names, such as "strength", "light.2", "sun.length" or "state.size".

/** @import { Previews } from "./previews.js" */
/** @import { Workspace } from "./workspace.js" */

export class Values {
  /** @param {Workspace} workspace @param {Previews} previews */
  constructor(workspace, previews) {
    this.workspace = workspace;
    this.previews = previews;
  }

  get #sun() {
    return this.workspace.item?.sun ?? this.previews.facts(this.workspace.selected)?.sun;
  }

  /** @param {string} path @returns {any} */
  read(path) {
    const { lit, item, state, document, options } = this.workspace;
    const [name, scope = "selected"] = path.split(".").reverse();
    const models = Object.fromEntries(Object.entries(options.models).map(([field, names]) => [field, Object(document)[field] ?? names[0]]));
    const object = item ?? options.region;
    /** @type {Record<string, any>} */
    const scopes = { selected: { ...object, ...lit }, object, whole: document?.whole, light: lit.light, sun: this.#sun, state, document: models };
    return scopes[scope]?.[name];
  }

  /** @param {string} path @param {any} value @param {unknown} [gesture] */
  write(path, value, gesture) {
    const { workspace } = this;
    const [name, scope] = path.split(".").reverse();
    const change = (/** @type {object} */ change) => workspace.change(workspace.selected, change, gesture);
    if (scope === "state") workspace.set({ [name]: value });
    else if (scope === "light") change({ light: workspace.lit.light.with(+name, value) });
    else if (scope === "sun") change({ sun: { ...this.#sun, [name]: value } });
    else if (path === "document.model") this.#chooseModel(value);
    else if (scope === "document") workspace.edit({ [name]: value });
    else change({ [name]: value });
  }

  /** Another model has other axes, and may have no other view. @param {string} model */
  #chooseModel(model) {
    const { document, options, state } = this.workspace;
    const { light } = options.blank.whole;
    state.view = "result";
    if (document) this.workspace.edit({ model, whole: { ...document.whole, light }, objects: document.objects.map((item) => ({ ...item, light })) });
  }
}
