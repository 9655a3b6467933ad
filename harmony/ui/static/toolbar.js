// The canvas's buttons, keys, and ways of taking a file. Users' text only ever goes in as textContent.

export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const TOOLS = {
  select: ["Click object", "s"],
  brush: ["Brush", "b"],
  erase: ["Eraser", "e"],
  move: ["Move", "v"],
  pan: ["Pan", "h"],
  compare: ["Compare", "c"],
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Toolbar {
  constructor(element, editor, { slots, prompt, examples }) {
    this.editor = editor;
    this.rules = [];
    const label = "Picture. Arrow keys move the pointer, and Enter puts the tool down and lifts it.";
    this.canvas = make("canvas", { tabIndex: 0, ariaLabel: label });
    this.message = make("p", { className: "harmony-message", role: "status" });
    this.bar = make("progress", { hidden: true });
    this.strip = make("div", { className: "harmony-strip" });
    const pickers = Object.entries(slots).map(([slot, text]) => this.picker(slot, text));
    const empty = make("button", { className: "harmony-empty", onclick: () => pickers[0].querySelector("input").click() }, prompt);
    this.rules.push(() => (empty.hidden = !!editor.subject));
    const gallery = examples.map((example) =>
      this.thumbnail(example.name, make("img", { src: `${editor.server.root}/examples/${example.picture}`, alt: "" }), () =>
        editor.openExample(example),
      ),
    );
    this.root = make(
      "div",
      { className: "harmony" },
      make("div", { className: "harmony-bar" }, ...pickers, ...this.buttons()),
      make("div", { className: "harmony-stage" }, this.canvas, empty, this.bar),
      this.message,
      this.strip,
      make("div", { className: "harmony-strip harmony-examples" }, make("span", {}, "Examples"), ...gallery),
    );
    element.replaceChildren(this.root);
    this.listen();
  }

  refresh() {
    for (const rule of this.rules) rule();
    this.canvas.dataset.tool = this.editor.tool;
  }

  thumbnail(name, picture, onclick) {
    return make("button", { className: "harmony-thumbnail", onclick }, picture, name);
  }

  picker(slot, text) {
    const input = make("input", { type: "file", accept: "image/*,.heic,.heif,.tif,.tiff,.avif", name: slot, hidden: true });
    input.onchange = () => {
      if (input.files[0]) this.editor.open(slot, input.files[0]);
      input.value = "";
    };
    const group = make("span", { className: "harmony-group" }, make("button", { onclick: () => input.click() }, text), input);
    group.dataset.slot = slot;
    return group;
  }

  button(text, title, onclick, { shown = () => true, pressed, enabled } = {}) {
    const node = make("button", { title, onclick }, text);
    if (text.length === 1) node.ariaLabel = title;
    this.rules.push(() => {
      node.hidden = !this.editor.subject || !shown();
      if (pressed) node.ariaPressed = pressed();
      if (enabled) node.disabled = !enabled();
    });
    return node;
  }

  range(text, name, min, max) {
    const { editor } = this;
    const input = make("input", { type: "range", min, max, step: "any", oninput: () => (editor.brush[name] = +input.value) });
    const node = make("label", {}, text, input);
    this.rules.push(() => {
      node.hidden = !editor.subject || !editor.masking;
      input.value = editor.brush[name];
    });
    return node;
  }

  buttons() {
    const { editor } = this;
    const group = (...nodes) => make("span", { className: "harmony-group" }, ...nodes);
    const masking = () => editor.masking;
    const placing = () => editor.tools.includes("move");
    const tools = Object.entries(TOOLS).map(([tool, [text, key]]) =>
      this.button(text, `${text} (${key.toUpperCase()})`, () => editor.use(tool), {
        shown: () => editor.tools.includes(tool),
        pressed: () => editor.tool === tool,
      }),
    );
    return [
      group(...tools),
      group(
        this.button("Snap to object", "Fit the mask to the object under it", () => editor.track(editor.search()), {
          shown: () => editor.masking && editor.tab !== "inpaint",
          enabled: () => editor.marks.length,
        }),
        this.button("Flip", "Mirror the cut-out (F)", () => editor.nudge({ flip: !editor.placement.flip }), { shown: placing }),
        this.button("Edit cut-out", "Choose what is cut out", () => editor.cut(true), { shown: placing }),
        this.button("Place it", "Put the selection on the background", () => editor.cut(false), { shown: () => editor.cutting }),
        this.button("Own light", "Stop taking light from the other photo", () => editor.dropSecond(), {
          shown: () => editor.tab === "light" && editor.second,
        }),
      ),
      group(
        this.button("−", "Zoom out (-)", () => editor.stage.zoomBy(1 / 1.4)),
        this.button("+", "Zoom in (+)", () => editor.stage.zoomBy(1.4)),
        this.button("Fit", "Show the whole picture (0)", () => editor.stage.fit()),
      ),
      group(
        this.button("Undo", "Undo (Ctrl+Z)", () => editor.travel(-1), { shown: masking, enabled: () => editor.now > 0 }),
        this.button("Redo", "Redo (Ctrl+Shift+Z)", () => editor.travel(1), {
          shown: masking,
          enabled: () => editor.now < editor.history.length - 1,
        }),
        this.button("Clear", "Clear the mask", () => editor.setMarks([]), { shown: masking, enabled: () => editor.marks.length }),
        this.button("Tint mask", "Fill the mask with colour (M)", () => editor.toggleTint(), { shown: masking, pressed: () => editor.tinted }),
      ),
      this.range("Size", "size", 0.003, 0.25),
      this.range("Softness", "softness", 0, 1),
    ];
  }

  listen() {
    const { editor, root } = this;
    root.addEventListener("dragover", (event) => event.preventDefault());
    root.addEventListener("drop", (event) => {
      event.preventDefault();
      editor.receive([...event.dataTransfer.files], event.target.closest("[data-slot]")?.dataset.slot);
    });
    document.addEventListener("paste", (event) => {
      if (root.offsetParent && event.clipboardData.files.length) editor.receive([...event.clipboardData.files]);
    });
    root.addEventListener("keydown", (event) => {
      if (editor.subject && event.target.type !== "range" && this.press(event)) event.preventDefault();
    });
    root.addEventListener("keyup", () => (editor.spaceHeld = false));
    this.canvas.addEventListener("blur", () => (editor.spaceHeld = false));
  }

  /** Returns whether the key was one of ours. */
  press(event) {
    const { editor } = this;
    const { stage, placement } = editor;
    const key = event.key.toLowerCase();
    const resize = (factor) => {
      if (editor.tool === "move") return editor.nudge({ width: Math.min(6, Math.max(0.01, placement.width * factor ** 0.25)) });
      editor.brush.size = Math.min(0.25, Math.max(0.003, editor.brush.size * factor));
      editor.update();
    };
    const commands = { z: () => editor.travel(event.shiftKey ? 1 : -1), y: () => editor.travel(1) };
    const keys = {
      "[": () => resize(1 / 1.2),
      "]": () => resize(1.2),
      "+": () => stage.zoomBy(1.4),
      "=": () => stage.zoomBy(1.4),
      "-": () => stage.zoomBy(1 / 1.4),
      0: () => stage.fit(),
      m: () => editor.toggleTint(),
      f: () => editor.nudge({ flip: !placement.flip }),
      r: () => editor.nudge({ rotate: placement.rotate + (event.shiftKey ? -5 : 5) }),
      ...Object.fromEntries(editor.tools.map((tool) => [TOOLS[tool][1], () => editor.use(tool)])),
    };
    if (event.target === this.canvas) {
      keys[" "] = () => (editor.spaceHeld = true);
      keys.enter = () => {
        if (stage.drag) return stage.end();
        stage.begin(stage.cursor ?? stage.middle, false, event.shiftKey);
        if (editor.tool === "select") stage.end();
      };
      if (event.key in ARROWS) keys[key] = () => this.step(ARROWS[event.key].map((n) => n * (event.shiftKey ? 2 : 12)));
    }
    const action = (event.ctrlKey || event.metaKey ? commands : keys)[key];
    action?.();
    return !!action;
  }

  /** An arrow key moves the pointer. With a tool that only drags, it makes a whole small drag. */
  step(by) {
    const { stage, painting, tool } = this.editor;
    const rest = tool === "compare" ? stage.toScreen([stage.divider, 0.5]) : stage.middle;
    const from = (painting && stage.cursor) || rest;
    if (!painting) stage.begin(from, false, false);
    if (!painting && tool === "move") stage.drag.kind = "shift";
    stage.advance(from.map((value, n) => value + by[n]), from);
    if (!painting) stage.end();
  }
}
