// Restores the work when the page opens, and saves it whenever it changes.

/** @import { Server } from "./server.js" */
/** @import { Workspace } from "./workspace.js" */

const DELAY = 120; // ms, so that saving never holds up a preview
const UNKEPT = "This browser cannot keep your work, so a reload would lose it: download the result before you leave.";

/** @param {Workspace} workspace @param {Server} server */
export async function keep(workspace, server) {
  const { history, state } = workspace;
  let [timer, warned, saved] = [0, false, /** @type {unknown} */ (null)];
  server.onUnkept = () => {
    if (!warned) workspace.enqueue(() => workspace.say({ text: UNKEPT, error: true }));
    warned = true;
  };
  const work = await server.vault.open(`harmony:${server.root}`).catch(() => null);
  if (work) {
    history.restore(work.steps, work.now);
    Object.assign(state, { format: work.format });
    for (const { document } of history.steps) if (document) withListedModels(document, workspace.options.models);
    const used = JSON.stringify(history.steps);
    server.names = Object.fromEntries(Object.entries(work.names).filter(([id]) => used.includes(id)));
    await server.recall();
  }
  const save = () => {
    clearTimeout(timer);
    timer = 0;
    if (saved === history.current || !history.steps.some(({ document }) => document)) return;
    saved = history.current;
    server.vault.save({ steps: history.steps, now: history.now, names: server.names, format: state.format }).catch(server.onUnkept);
  };
  saved = history.current;
  workspace.listeners.push(() => saved !== history.current && (timer ||= setTimeout(save, DELAY)));
  for (const type of ["visibilitychange", "beforeunload"]) addEventListener(type, save, true);
}

/** The app may have been started with other models since. @param {Record<string, any>} document @param {Record<string, string[]>} models */
function withListedModels(document, models) {
  for (const [field, names] of Object.entries(models)) if (!names.includes(document[field])) delete document[field];
}
