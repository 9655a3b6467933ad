// What the browser keeps between visits, in IndexedDB: each tab's work, and the files that it is made from.

/** @import { KeptFile } from "./types.js" */
import { token } from "./dom.js";

const KEPT = 5; // the work of so many tabs

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

export class Vault {
  key = token(); // new at each visit, so that two tabs never write over each other
  /** @type {IDBDatabase | undefined} */
  #database;

  /** This tab's work before a reload, or else the latest. Older work and its files are deleted. @param {string} name */
  async open(name) {
    const request = indexedDB.open(name);
    request.onupgradeneeded = () => ["work", "files"].forEach((store) => request.result.createObjectStore(store));
    this.#database = await result(request);
    const saved = (await result(this.#store("work").getAll())).sort((a, b) => b.time - a.time);
    const own = saved.find(({ key }) => key === sessionStorage.getItem(name));
    const kept = new Set([own ?? saved[0], ...saved.slice(0, KEPT)]);
    const wanted = JSON.stringify([...kept]);
    for (const work of saved) if (!kept.has(work)) this.#store("work").delete(work.key);
    for (const id of await result(this.#store("files").getAllKeys())) if (!wanted.includes(`${id}`)) this.#store("files").delete(id);
    await this.save((own ?? saved[0])?.work);
    if (own && performance.getEntriesByType("navigation").some((entry) => "type" in entry && entry.type === "reload")) {
      this.#store("work").delete(own.key);
    }
    sessionStorage.setItem(name, this.key);
    return (own ?? saved[0])?.work;
  }

  /** @param {unknown} work */
  async save(work) {
    if (work) await this.#put("work", this.key, { key: this.key, time: Date.now(), work });
  }

  /** @param {string} id @param {KeptFile} file */
  keep(id, file) {
    return this.#put("files", id, file);
  }

  /** @param {string} id @returns {Promise<KeptFile | undefined>} */
  async file(id) {
    return this.#database && result(this.#store("files").get(id));
  }

  async clear() {
    if (this.#database) await Promise.all(["work", "files"].map((name) => result(this.#store(name).clear())));
  }

  /** @param {string} name @param {string} key @param {unknown} value */
  #put(name, key, value) {
    return new Promise((resolve, reject) => {
      const store = this.#store(name);
      store.put(value, key);
      Object.assign(store.transaction, { oncomplete: resolve, onabort: reject }).commit();
    });
  }

  /** @param {string} name */
  #store(name) {
    if (!this.#database) throw new Error("This browser has no storage.");
    return this.#database.transaction(name, "readwrite").objectStore(name);
  }
}
