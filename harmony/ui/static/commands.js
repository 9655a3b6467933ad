// What buttons and keys do. A command is a name, and after a space its argument.

/** @import { Item } from "./types.js" */
/** @import { Figures } from "./figures.js" */
/** @import { Opening } from "./opening.js" */
import { all, clamp, one } from "./dom.js";
import { download } from "./downloads.js";
import { moved } from "./geometry.js";

/** @param {HTMLElement} root @param {Opening} opening @param {Figures} figures @returns {(command: string) => void} */
export function commands(root, opening, figures) {
  const { workspace, server, marking } = opening;
  const { previews } = marking;
  const { viewport } = previews;
  const { state, options } = workspace;
  const objects = () => workspace.document?.objects ?? [];
  const change = (/** @type {object} */ change) => workspace.change(workspace.selected, change);
  /** After what is pending, on the object that is selected by then. @param {(item: Item) => void} action */
  const later = (action) => () => workspace.enqueue(() => workspace.item && action(workspace.item));
  const place = (/** @type {Parameters<typeof moved>[3]} */ how) => {
    const [placement, facts] = [workspace.item?.placement, previews.facts(workspace.selected)];
    if (placement && facts?.box) change({ placement: moved(placement, facts, viewport.frame.slice(2), how) });
  };
  const travel = (/** @type {number} */ by) => () =>
    workspace.enqueue(() => {
      workspace.history.travel(by);
      workspace.say(null);
    });

  /** @type {Record<string, (argument: string) => unknown>} */
  const table = {
    pick: (name) => one(root, `input[name=${name}]`).click(),
    example: (name) => opening.example(name),
    clear: () => workspace.enqueue(() => workspace.commit(null)),
    undo: travel(-1),
    redo: travel(1),
    download: (what) => {
      one(root, "[popover]").togglePopover(false);
      workspace.track(download(previews, server, what || "picture"));
    },
    dismiss: () => workspace.say(null),
    show: (name) => /** @type {HTMLDialogElement} */ (one(root, `dialog.${name}`)).showModal(),
    close: () => all(root, "dialog").forEach((dialog) => /** @type {HTMLDialogElement} */ (dialog).close()),
    api: () => (table.close(""), one(document, "gradio-app footer button").click()), // Gradio's own page about it
    forget: () => confirm("Delete your pictures and your work from this browser?") && server.vault.clear().then(() => location.reload()),
    figure: (name) => figures.show(name || undefined),
    untruth: () => figures.takeTruth(),

    zoom: (factor) => viewport.zoomBy(+factor),
    actual: () => viewport.zoomBy(1 / viewport.magnification),
    fit: () => viewport.fit(),
    toggle: (name) => workspace.set({ [name]: !Object(state)[name] }),
    choose: (words) => workspace.set({ [words.split(" ")[0]]: words.split(" ")[1] ?? false }),
    tool: (tool) => workspace.set({ tool }),

    region: () => workspace.enqueue(() => (workspace.select(0), workspace.set({ tool: state.tool === "brush" ? "brush" : "select" }))),
    subject: () => marking.search(false),
    snap: () => marking.search(true),
    unmark: later(({ id }) => workspace.change(id, { marks: [] })),
    cutting: (yes) => {
      const whole = workspace.item?.marks.some((mark) => "mask" in mark && !mark.mask);
      workspace.set({ cutting: !!yes, tool: !yes ? "move" : whole ? "erase" : "select" });
    },
    inpaint: later(({ id, marks, feather, shrink }) => {
      const removals = [...(workspace.document?.removals ?? []), { marks, feather, shrink }];
      workspace.edit({ removals, objects: objects().filter((item) => item.id !== id) }, { selected: 0 });
    }),

    flip: () => place({ flip: true }),
    turn: (degrees) => place({ turn: +degrees }),
    shift: (by) => place({ shift: by.split(",").map(Number) }),
    resize: (way) => (state.tool === "move" ? place({ scale: 1.05 ** +way }) : workspace.set({ size: clamp(state.size * 1.2 ** +way, 0.3, 25) })),
    delete: later(({ id }) => workspace.edit({ objects: objects().filter((item) => item.id !== id) }, { selected: 0 })),
    duplicate: later((item) => workspace.add({ ...item, placement: item.placement && { ...item.placement, x: item.placement.x + 0.08 } })),
    restack: (by) => {
      const cutouts = objects().filter((item) => item.file);
      const [item, other] = [workspace.item, cutouts[cutouts.findIndex(({ id }) => id === workspace.selected) + +by]];
      if (item && other) workspace.edit({ objects: objects().map((each) => (each === item ? other : each === other ? item : each)) });
    },

    light: () => change({ light: options.blank.whole.light }),
    unsource: () => change({ source: null }),
    sun: () => change({ sun: null }),
    suns: () => {
      const sun = workspace.item?.sun ?? previews.facts(workspace.selected)?.sun ?? null;
      workspace.edit({ objects: objects().map((item) => ({ ...item, sun })) });
    },
  };
  return (command) => {
    const [name, ...words] = command.split(" ");
    table[name](words.join(" "));
  };
}
