// Small helpers. Users' text only ever goes into the page as textContent.

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {object} properties @param {(Node | string)[]} children */
export function make(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties).append(...children);
  return node;
}

/** @template {Element} [T=HTMLElement] @param {ParentNode} root @param {string} selector @returns {T} */
export const one = (root, selector) => /** @type {T} */ (root.querySelector(selector));

/** @template {Element} [T=HTMLElement] @param {ParentNode} root @param {string} selector @returns {T[]} */
export const all = (root, selector) => /** @type {T[]} */ ([...root.querySelectorAll(selector)]);

/** Sets only what differs, since even the same value costs a repaint. @param {any} node @param {object} properties */
export function assign(node, properties) {
  for (const [name, value] of Object.entries(properties)) if (node[name] !== value) node[name] = value;
}

/** @param {HTMLCanvasElement} canvas */
export const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export const token = () => crypto.getRandomValues(new Uint32Array(5)).join("-");

/** @param {string} name */
export const stem = (name) => name.replace(/\.[^.]*$/, "").slice(0, 100);

/** Fills a canvas with the middle of a box of an image.
 * @param {HTMLCanvasElement} canvas @param {HTMLCanvasElement | ImageBitmap} image @param {number[]} box */
export function cover(canvas, image, [x, y, width, height] = [0, 0, image.width, image.height]) {
  const scale = Math.min(width / canvas.width, height / canvas.height);
  const [across, down, pen] = [canvas.width * scale, canvas.height * scale, penOf(canvas)];
  pen.reset();
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, x + (width - across) / 2, y + (height - down) / 2, across, down, 0, 0, canvas.width, canvas.height);
}
