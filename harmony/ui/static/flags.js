// What holds now, in the words that the templates use to show, enable and press controls, and the texts that they show.

/** @import { Gestures } from "./gestures.js" */

/** @type {Record<string, string>} */
const HINTS = {
  select: "Click an object. Shift-click takes a part away.",
  brush: "Paint over the object.",
  erase: "Paint over what should not be in it.",
  remove: "What you mark is filled from its surroundings.",
  pan: "Drag to pan. Pinch or scroll to zoom.",
};

/** @param {Gestures} gestures @returns {Record<string, unknown>} */
export function flags({ workspace, previews, viewport, paints }) {
  const { document, item, lit, state, history, cutting } = workspace;
  const [objects, { model }] = [document?.objects ?? [], previews];
  return {
    ...state,
    open: document,
    undoable: history.now > 0 || workspace.queued,
    redoable: history.now < history.steps.length - 1,
    object: item,
    cutout: item?.file,
    region: item && !item.file,
    harmonizing: item || !objects.length,
    marked: item?.marks.length && (cutting || !item.file),
    masking: document && ["select", "brush", "erase"].includes(state.tool) && (cutting || state.tool !== "erase" || !item?.file),
    painting: paints,
    placing: item?.file && state.tool === "move",
    front: objects.findLast((each) => each.file) === item,
    back: objects.find((each) => each.file) === item,
    several: objects.length > 1,
    sun: previews.facts(workspace.selected)?.sun,
    sunned: item?.sun,
    enhancing: document?.whole.enhance || (history.gesture && history.steps[history.now - 1].document?.whole.enhance),
    zoomed: viewport.zoom !== 1 || viewport.pan.some(Boolean),
    source: lit.source,
    moved: lit.light.some(Boolean),
    axes: model?.axes.length ?? true,
    idle: model?.axes.some((axis) => axis.idle),
    decomposes: model?.decomposes,
  };
}

/** @param {Gestures} gestures @param {Record<string, string>} names The files'. @returns {Record<string, string>} */
export function texts({ workspace, previews, viewport }, names) {
  const { item, lit } = workspace;
  const code = Object.entries(previews.strip?.code ?? {}).map(([axis, value]) => `${axis} ${value.toFixed(1)}`);
  return {
    name: item?.name ?? "Whole picture",
    hint: hint(workspace),
    note: previews.facts(workspace.selected)?.note ?? "",
    source: `Light from ${names[lit.source ?? ""]}`,
    zoom: `${Math.round(100 * viewport.magnification)}%`,
    code: code.length ? `Light code: ${code.join(", ")}.` : "",
  };
}

/** @param {Gestures["workspace"]} workspace */
function hint({ document, item, state }) {
  if (!document) return "";
  if (state.tool !== "move") return HINTS[state.tool];
  if (item?.file) return "Drag it, a corner, or the sun.";
  if (document.objects.length) return "Click an object to work on it, or add another.";
  return "Add a cut-out, or Select what is pasted in already.";
}
