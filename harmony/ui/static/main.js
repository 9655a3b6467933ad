// Puts the workspace together. Any change asks for new pixels first, and then brings the page in step.

/** @import { Options } from "./types.js" */
import { commands } from "./commands.js";
import { all, assign, one } from "./dom.js";
import { Figures } from "./figures.js";
import { flags, texts } from "./flags.js";
import { Gestures } from "./gestures.js";
import { keep } from "./keeping.js";
import { listenToKeys } from "./keys.js";
import { Lights } from "./lights.js";
import { List } from "./list.js";
import { Marking } from "./marking.js";
import { Notices } from "./notices.js";
import { Opening } from "./opening.js";
import { Panel } from "./panel.js";
import { Pointers } from "./pointers.js";
import { Previews } from "./previews.js";
import { Server } from "./server.js";
import { Stage } from "./stage.js";
import { Values } from "./values.js";
import { Vault } from "./vault.js";
import { Viewport } from "./viewport.js";
import { Workspace } from "./workspace.js";

/** @param {HTMLElement} root @param {string} address The server's routes. @param {Options} options */
export function start(root, address, options) {
  const workspace = new Workspace(options);
  const server = new Server(address, new Vault(), options.maxUpload);
  const viewport = new Viewport(one(root, ".stage > canvas"));
  const previews = new Previews(workspace, server, viewport);
  const marking = new Marking(workspace, server, previews);
  const opening = new Opening(workspace, server, marking);
  const gestures = new Gestures(workspace, previews, viewport, marking);
  const pointers = new Pointers(gestures);
  const stage = new Stage(pointers);
  const figures = new Figures(root, workspace, server);
  const run = commands(root, opening, figures);
  const panel = new Panel(root, new Values(workspace, previews), run);
  const lights = new Lights(root, previews, server);
  const parts = [stage, new List(root, previews, stage), lights, new Notices(root, workspace, server), figures];

  const refresh = () => {
    panel.refresh({ ...flags(gestures), figure: figures.figure, truth: figures.truth }, texts(gestures, server.names));
    for (const part of parts) part.refresh();
    assign(root, { ariaBusy: `${workspace.running > 0 || previews.busy || !!lights.source.busy}` });
  };
  workspace.listeners.push(() => previews.update(), refresh);
  previews.listeners.push(refresh);
  server.onProgress = refresh;
  viewport.changed = () => workspace.notify();
  pointers.changed = () => stage.redraw();
  for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
    addEventListener(type, () => ((previews.pressed = type === "pointerdown"), workspace.notify()));
  }
  listenToKeys(root, pointers, run);
  listenToFiles(root, opening, figures);
  for (const image of all(root, "[data-example]")) Object.assign(image, { loading: "lazy", src: `${address}/examples/${image.dataset.example}` });
  Object.assign(root, { gestures }); // for tests and benchmarks, which must know where things are
  workspace.enqueue(() => keep(workspace, server));
}

/** @param {HTMLElement} root @param {Opening} opening @param {Figures} figures */
function listenToFiles(root, opening, figures) {
  /** @param {Event} event @param {DataTransfer | null} data */
  const take = (event, data) => {
    root.classList.remove("dropping");
    if (!data?.files.length) return;
    event.preventDefault();
    const role = /** @type {Element} */ (event.target).closest?.("[data-do^=pick]")?.getAttribute("data-do")?.split(" ")[1];
    receive([...data.files], event.type === "drop" ? role : undefined);
  };
  /** @param {File[]} files @param {string} [role] */
  const receive = (files, role) => (role === "truth" ? opening.workspace.track(figures.takeTruth(files[0])) : opening.receive(files, role));
  addEventListener("dragover", (event) => (event.preventDefault(), root.classList.add("dropping")));
  addEventListener("dragleave", () => root.classList.remove("dropping"));
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("paste", (event) => take(event, event.clipboardData));
  for (const input of /** @type {HTMLInputElement[]} */ (all(root, "[type=file]"))) {
    input.addEventListener("change", () => {
      if (input.files?.length) receive([...input.files], input.name);
      input.value = "";
    });
  }
}
