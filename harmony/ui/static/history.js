// Every state of the document, for undo. Documents never change, so the steps share all that they have in common.

/** @import { Doc } from "./types.js" */

const DEPTH = 200;

export class History {
  /** @type {{document: Doc | null, selected: number}[]} */
  steps = [{ document: null, selected: 0 }];
  now = 0;
  /** @type {unknown} Changes that come with the same gesture make one step. */
  gesture = null;

  get current() {
    return this.steps[this.now];
  }

  /** @param {Doc | null} document @param {number} selected @param {unknown} gesture */
  push(document, selected, gesture) {
    const kept = this.steps.slice(0, gesture && gesture === this.gesture ? this.now : this.now + 1);
    this.steps = [...kept.slice(-DEPTH), { document, selected }];
    this.now = this.steps.length - 1;
    this.gesture = gesture;
  }

  /** @param {Partial<History["current"]>} change What is no step of its own. */
  amend(change) {
    this.steps[this.now] = { ...this.current, ...change };
  }

  /** @param {number} by */
  travel(by) {
    if (this.steps[this.now + by]) this.now += by;
    this.gesture = null;
  }
}
