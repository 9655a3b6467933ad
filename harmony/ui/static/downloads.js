// A download waits for all that is pending, and is then of the very document that the screen shows.

/** @import { Previews } from "./previews.js" */
/** @import { Server } from "./server.js" */
import { make, stem } from "./dom.js";

/** @param {Previews} previews @param {Server} server @param {string} what "picture", "layers", "object", "mask" or "lut". */
export async function download(previews, server, what) {
  const { workspace } = previews;
  while (workspace.queued) await workspace.queue;
  if (workspace.cutting) workspace.set({ cutting: false, tool: "move" });
  await previews.settled();
  const [{ shown }, { failure }] = [previews, previews.result.quick];
  if (!shown || (failure && !previews.ready)) throw failure;
  const { document, view } = shown.scene;
  const format = { picture: workspace.state.format, layers: "psd", lut: "cube" }[what] ?? "png"; // a mask stays exact, an object clear
  const selected = what === "picture" ? shown.scene.selected : workspace.selected;
  const asked = { document, selected, format, view: { picture: view, object: what, mask: what }[what] ?? "result" };
  const response = await server.call("export", asked, { label: "Rendering at full size" });
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: `${stem(server.names[document.picture] ?? "picture")}-${what === "picture" ? view : what}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
