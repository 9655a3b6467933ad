// Keeps one thing in step with a request, with one call in flight. It always ends on the last request.

/** @template T */
export class Follower {
  #wanted = "null";
  #done = "null";
  /** @type {Promise<void> | null} */
  busy = null;
  /** @type {unknown} Why the last request failed, if it did. */
  failure = null;

  /** @param {(request: T | null) => Promise<void>} load @param {() => void} ended Called after each load. */
  constructor(load, ended) {
    this.load = load;
    this.ended = ended;
  }

  /** Resolves once it has caught up. @param {T | null} request */
  want(request) {
    this.#wanted = JSON.stringify(request);
    if (this.#wanted !== this.#done) this.busy ??= this.#catchUp();
    return this.busy;
  }

  /** Lets the last request be sent again. */
  forget() {
    this.#done = "";
  }

  async #catchUp() {
    const current = this.#wanted;
    this.failure = await this.load(JSON.parse(current)).then(() => null, (error) => error);
    this.#done = current;
    this.busy = current === this.#wanted ? null : this.#catchUp();
    this.ended();
    await this.busy;
  }
}
