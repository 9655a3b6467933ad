// Ties the page's controls to the workspace, by the data attributes that `templates/controls.html` explains.

/** @import { Values } from "./values.js" */
import { all, assign, clamp } from "./dom.js";

export class Panel {
  /** @param {HTMLElement} root @param {Values} values @param {(command: string) => void} run */
  constructor(root, values, run) {
    this.root = root;
    this.values = values;
    /** @type {HTMLInputElement[]} */
    this.inputs = all(root, "[data-set]");
    this.ruled = all(root, "[data-if], [data-needs], [data-on], [data-text]");
    root.addEventListener("click", ({ target }) => {
      const command = /** @type {Element} */ (target).closest("button")?.dataset.do;
      if (command) run(command);
    });
    for (const input of this.inputs) {
      const path = input.dataset.set ?? "";
      input.addEventListener("input", () => this.#take(input, path));
      input.addEventListener("change", () => (values.workspace.history.gesture = null));
      input.addEventListener("blur", () => this.#show(input));
      if (input.type !== "range" || !input.defaultValue) continue;
      for (const node of [input, input.previousElementSibling]) node?.addEventListener("dblclick", () => values.write(path, +input.defaultValue));
    }
  }

  /** @param {Record<string, unknown>} flags @param {Record<string, string>} texts */
  refresh(flags, texts) {
    /** @param {string} rule Such as "open !cutting tool=move". */
    const holds = (rule) =>
      rule.split(" ").every((term) => {
        const [name, value] = term.replace("!", "").split("=");
        return (value ? flags[name] === value : !!flags[name]) !== term.startsWith("!");
      });
    for (const node of this.ruled) {
      const { if: shown, needs, on, text } = node.dataset;
      if (shown) node.toggleAttribute("hidden", !holds(shown));
      if (needs) node.toggleAttribute("disabled", !holds(needs));
      if (on) assign(node, { ariaPressed: `${holds(on)}` });
      if (text) assign(node, { textContent: texts[text] });
    }
    for (const input of this.inputs) this.#show(input);
  }

  /** @param {HTMLInputElement} input @param {string} path */
  #take(input, path) {
    const amount = typeof this.values.read(path) === "number";
    if (input.type === "checkbox") this.values.write(path, amount ? +input.checked : input.checked);
    else if (!input.max) this.values.write(path, input.value);
    else if (input.value !== "") this.values.write(path, clamp(+input.value, +input.min, +input.max), input);
  }

  /** @param {HTMLInputElement} input */
  #show(input) {
    const value = this.values.read(input.dataset.set ?? "") ?? input.defaultValue;
    if (input.type === "checkbox") return void (input.checked = value);
    const typing = input.type === "number" && input === document.activeElement && this.values.workspace.history.gesture === input;
    const text = typeof value === "number" ? `${+value.toFixed(2)}` : value;
    if (!typing) assign(input, { value: text });
    if (input.type !== "range") return;
    const ends = [clamp(0, +input.min, +input.max), +input.value].map((end) => (100 * (end - +input.min)) / (+input.max - +input.min));
    input.style.setProperty("--from", `${Math.min(...ends)}%`);
    input.style.setProperty("--to", `${Math.max(...ends)}%`);
  }
}
