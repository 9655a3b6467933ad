// The shapes of what passes between the browser and the server. `document.py` explains the document's fields.

/**
 * @typedef {[number, number]} Point
 * @typedef {[number, number, number, number]} Box Left, top, width and height.
 * @typedef {{points: Point[], size: number, softness: number, erase: boolean}} Stroke
 * @typedef {{mask: string | null, erase?: boolean, found?: boolean}} Stamp
 * @typedef {Stroke | Stamp} Mark
 * @typedef {{marks: Mark[], feather?: number, shrink?: number}} Shape
 * @typedef {{strength: number, keep_colour: number, light: number[], source: string | null}} Lit
 * @typedef {Lit & {enhance: number}} Whole
 * @typedef {{x: number, y: number, width: number, rotate: number, flip: boolean}} Placement
 * @typedef {{direction: number, length: number, opacity: number, softness: number}} Sun
 * @typedef {Shape & Lit & {id: number, name: string, file: string | null, placement: Placement | null, hidden: boolean,
 *   harmonize: boolean, invert: boolean, sun: Sun | null, shadow_strength: number}} Item
 * @typedef {{picture: string, removals: Shape[], whole: Whole, objects: Item[], model?: string, inpaint_model?: string,
 *   enhance_model?: string}} Doc
 */

/**
 * @typedef {object} Facts What the server found of an object. Places are in shares of the picture.
 * @property {number} id
 * @property {number[][]} outline
 * @property {string | null} note
 * @property {Sun} [sun]
 * @property {Point} [foot]
 * @property {number} [height]
 * @property {Placement} [placement]
 * @property {[Point, Point]} [box] The corners of what is cut out, in shares of its file.
 * @property {number} [aspect] That file's height over its width.
 */

/**
 * @typedef {{document: Doc, view: string, selected: number, matched?: number}} Scene What the canvas is to show.
 * @typedef {{scene: Scene, size: Point, objects: Facts[], transparent: boolean}} Shown What it does show.
 * @typedef {{facts: any, blobs: Blob[]}} Answer
 * @typedef {{id: string, name: string, size: Point, masklike: boolean, transparent: boolean}} Opened
 * @typedef {{name: string, blob: Blob, secret: string, asMask: boolean}} KeptFile
 * @typedef {{text: string, error?: boolean, offers?: Record<string, () => void>}} Notice
 * @typedef {{blank: Omit<Doc, "picture">, region: Item, cutout: Item, maxUpload: number, maxObjects: number,
 *   examples: Record<string, {document: Doc, divider: number | null}>, models: Record<string, string[]>}} Options
 */

export {};
