// The keyboard. A key is the workspace's wherever the focus is, unless the focused control has a use for it.

/** @import { Pointers } from "./pointers.js" */
import { clamp } from "./dom.js";

/** @type {Record<string, string>} */
const KEYS = {
  v: "tool move", s: "tool select", b: "tool brush", e: "tool erase", x: "tool remove", h: "tool pan",
  c: "toggle comparing", m: "toggle tinted", f: "flip", r: "turn 5", R: "turn -5", Delete: "delete", Backspace: "delete",
  "[": "resize -1", "]": "resize 1", "+": "zoom 1.4", "=": "zoom 1.4", "-": "zoom 0.7", 0: "fit", 1: "actual",
};
/** @type {Record<string, string>} */
const CHORDS = { z: "undo", Z: "redo", y: "redo" };
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {HTMLElement} root @param {Pointers} pointers @param {(command: string) => void} run */
export function listenToKeys(root, pointers, run) {
  const { workspace, viewport } = pointers.gestures;

  /** @param {number[]} by */
  const arrow = (by) => {
    const { tool, comparing, divider } = workspace.state;
    if (!["move", "pan"].includes(tool)) pointers.step(by);
    else if (tool === "move" && workspace.item?.file) run(`shift ${by}`);
    else if (comparing && by[0]) workspace.set({ divider: clamp(divider + by[0] / viewport.frame[2], 0, 1) });
    else viewport.panBy(by.map((step) => -3 * step));
  };

  /** What a key does, if it is ours. @param {KeyboardEvent} event */
  const action = ({ key, shiftKey, ctrlKey, metaKey, altKey, target }) => {
    const focus = /** @type {HTMLElement} */ (target);
    const letter = key.length > 1 ? key : shiftKey ? key.toUpperCase() : key.toLowerCase();
    if (altKey || root.querySelector("dialog[open]") || !(root.contains(focus) || focus.contains(root))) return null;
    if (ctrlKey || metaKey) return CHORDS[letter] && (() => run(CHORDS[letter]));
    if (!workspace.document) return null;
    // Space still presses a control that was reached with Tab.
    const presses = focus.matches("button, summary, select, [type=checkbox]") && !root.classList.contains("pointing");
    if (key === " ") return !presses && (() => (pointers.spaceHeld = true));
    if (focus.matches("[type=number], select")) return null;
    if (key in ARROWS) return !focus.matches("input") && (() => arrow(ARROWS[key].map((step) => step * (shiftKey ? 2 : 12))));
    if (key === "Enter") return focus === viewport.canvas && (() => pointers.toggle(shiftKey));
    if (key === "Escape") return workspace.cutting && (() => run("cutting"));
    return KEYS[letter] && (() => run(KEYS[letter]));
  };

  root.addEventListener("pointerdown", () => root.classList.add("pointing"));
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") root.classList.remove("pointing");
    const act = action(event);
    if (!act) return;
    event.preventDefault();
    act();
  });
  addEventListener("keyup", (event) => {
    if (event.key !== " " || !pointers.spaceHeld) return;
    event.preventDefault();
    pointers.spaceHeld = false;
  });
  addEventListener("blur", () => (pointers.spaceHeld = false));
}
