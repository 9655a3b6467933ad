// Every state of the document, for undo. Documents never change, so the steps share all that they have in common.

/** @import { Doc } from "./types.js" */

const DEPTH = 200;
const PICTURES = 3; // how far back an earlier visit's history reaches, so that old files do not pile up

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

  /** @param {History["steps"]} steps @param {number} now */
  restore(steps, now) {
    const pictures = new Set();
    const old = steps.slice(0, now + 1).findLastIndex(({ document }) => document && pictures.add(document.picture).size > PICTURES);
    Object.assign(this, { steps: steps.slice(old + 1), now: now - old - 1 });
  }

  /** @param {number} by */
  travel(by) {
    if (this.steps[this.now + by]) this.now += by;
    this.gesture = null;
  }
}
