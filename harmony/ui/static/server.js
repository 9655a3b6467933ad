// Talking to the server, which may have forgotten any file at any time: it is then sent again.

/** @import { Answer, KeptFile, Opened } from "./types.js" */
/** @import { Vault } from "./vault.js" */
import { token } from "./dom.js";

/** Its message is for the visitor. */
export class Refusal extends Error {}
export class Unreachable extends Refusal {}

export class Server {
  /** @type {Map<string, KeptFile>} */
  #files = new Map();
  /** @type {Map<string, Promise<unknown>>} */
  #resending = new Map();
  /** @type {Record<string, string>} The files' names, by id. */
  names = {};
  /** @type {Map<string, [string, number?]>} What slow requests are doing, and how far they are. */
  progress = new Map();
  onProgress = () => {};
  onUnkept = () => {};

  /** @param {string} root @param {Vault} vault @param {number} maxUpload */
  constructor(root, vault, maxUpload) {
    this.root = root;
    this.vault = vault;
    this.maxUpload = maxUpload;
  }

  /** Sends a file and keeps it. @param {Blob} file @param {string} name @returns {Promise<Opened>} */
  async open(file, name, asMask = false) {
    if (file.size > this.maxUpload) throw new Refusal(`${name} is over the limit of ${this.maxUpload / 2 ** 20} MB.`);
    const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Refusal(`${name} cannot be read.`)));
    const kept = { name, blob: new Blob([bytes]), secret: token(), asMask }; // a copy, since the file may be saved over
    const { facts } = await this.#upload(kept);
    this.#files.set(facts.id, kept);
    this.names[facts.id] = name;
    this.vault.keep(facts.id, kept).catch(this.onUnkept);
    return { ...facts, name };
  }

  /** @param {string} name @param {object} message @param {{label?: string, signal?: AbortSignal}} options */
  async ask(name, message, options = {}) {
    return unpacked(await this.call(name, message, options));
  }

  /** A `label` is shown if the answer takes a while.
   * @param {string} name @param {object} message @param {{label?: string, signal?: AbortSignal}} options */
  async call(name, message, { label, signal } = {}) {
    for (let round = 0; ; round++) {
      const response = await this.#post(name, { body: JSON.stringify(message), signal }, label);
      if (response.ok) return response;
      /** @type {{missing: string[]}} */
      const { missing } = await response.json();
      if (round === 3) throw new Refusal(`The server has no room for ${this.#listed(missing)} beside the other files.`);
      await Promise.all(missing.map((id) => this.#resend(id)));
    }
  }

  /** @param {string} path */
  async example(path) {
    return (await fetch(`${this.root}/examples/${path}`).catch(unreachable)).blob();
  }

  /** @param {string} id */
  #resend(id) {
    const send = async () => {
      const file = this.#files.get(id) ?? (await this.vault.file(id));
      if (!file) throw new Refusal(`${this.#listed([id])} has expired, and this browser no longer has it: open it again.`);
      await this.#upload(file);
    };
    if (!this.#resending.has(id)) this.#resending.set(id, send().finally(() => this.#resending.delete(id)));
    return this.#resending.get(id);
  }

  /** Holds on to restored files, which another tab may delete from the vault. */
  async recall() {
    for (const id of Object.keys(this.names)) {
      const file = await this.vault.file(id);
      if (file) this.#files.set(id, file);
    }
  }

  /** @param {string[]} ids */
  #listed(ids) {
    return ids.map((id) => this.names[id] ?? "a file").join(", ");
  }

  /** @param {KeptFile} file */
  async #upload({ name, blob, secret, asMask }) {
    const request = { body: blob, headers: { "x-harmony-secret": secret } };
    return unpacked(await this.#post("open", request, `Opening ${name}`, { name, ...(asMask && { mask: "1" }) }));
  }

  /** Gives a response that is good, or that lists missing files.
   * @param {string} name @param {RequestInit} request @param {string} [label] @param {Record<string, string>} query */
  async #post(name, request, label, query = {}) {
    const job = query.job ?? token();
    const stop = label ? this.#watch(job, label) : () => {};
    const url = `${this.root}/${name}?${new URLSearchParams({ ...query, job })}`;
    const headers = { ...request.headers, "x-harmony": "1" };
    const response = await fetch(url, { ...request, method: "POST", headers }).catch(unreachable).finally(stop);
    if (response.ok || response.status === 410) return response;
    if ([502, 503, 504].includes(response.status)) unreachable(); // a proxy's word for it
    const { error } = await response.json().catch(() => ({}));
    throw new Refusal(error ?? "The server failed on this request. Your work is still here.");
  }

  /** Reports on a job until the returned function is called. @param {string} job @param {string} label */
  #watch(job, label) {
    let running = true;
    const timer = setInterval(async () => {
      const answer = await this.#post("progress", {}, undefined, { job }).then(unpacked).catch(() => null);
      if (running) this.progress.set(job, answer?.facts.state ?? [label]);
      this.onProgress();
    }, 400);
    return () => {
      running = false;
      clearInterval(timer);
      if (this.progress.delete(job)) this.onProgress();
    };
  }
}

/** @returns {never} */
function unreachable() {
  throw new Unreachable("The server cannot be reached. Your work is safe here until it is back.");
}

/** A line of JSON, and the pictures after it. @param {Response} response @returns {Promise<Answer>} */
async function unpacked(response) {
  const bytes = new Uint8Array(await response.arrayBuffer().catch(unreachable));
  let start = bytes.indexOf(10) + 1;
  const facts = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  return { facts, blobs: facts.lengths.map((/** @type {number} */ length) => new Blob([bytes.subarray(start, (start += length))])) };
}
