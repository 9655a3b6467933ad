// Talking to the server: uploads, renders in which only the latest request counts, and progress.

export class ServerError extends Error {}

export class Server {
  /** `onProgress(what, share)` is told about slow requests, and gets null when none is left. */
  constructor(root, onProgress) {
    this.root = root;
    this.onProgress = onProgress;
    this.running = 0;
  }

  async post(name, body, query = {}) {
    const url = `${this.root}/${name}?${new URLSearchParams(query)}`;
    const response = await fetch(url, { method: "POST", body, headers: { "x-harmony": "1" } }).catch(() => {
      throw new ServerError("The server cannot be reached. Your work is still here: try again when it is back.");
    });
    if (response.ok) return response;
    const answer = await response.json().catch(() => ({}));
    const error = new ServerError(answer.error ?? "The server failed on this request. Your work is still here.");
    error.expired = response.status === 410;
    throw error;
  }

  /** As `post`, but shows `label` or the server's own progress if the answer takes a while. */
  async call(name, body, label = "Working", query = {}) {
    const job = crypto.getRandomValues(new Uint32Array(4)).join("-");
    let waiting = true;
    const timer = setInterval(async () => {
      const state = await this.post("progress", null, { job }).then((r) => r.json(), () => null);
      if (waiting) this.onProgress(...(state ?? [label]));
    }, 400);
    this.running++;
    try {
      return await this.post(name, body instanceof Blob ? body : JSON.stringify(body), { ...query, job });
    } finally {
      waiting = false;
      clearInterval(timer);
      if (--this.running === 0) this.onProgress(null);
    }
  }

  async json(...request) {
    return (await this.call(...request)).json();
  }

  /** A rendered document, and what the server has to say of it. */
  async preview(document) {
    const response = await this.call("preview", document);
    return { bitmap: await createImageBitmap(await response.blob()), note: response.headers.get("x-harmony-note") };
  }

  async bitmap(document) {
    return (await this.preview(document)).bitmap;
  }

  async example(path) {
    const response = await fetch(`${this.root}/examples/${path}`);
    return new File([await response.blob()], path.split("/").pop());
  }
}

/** Keeps one thing in step with a request, with one call in flight. It always ends on the last request. */
export class Follower {
  constructor(load, show, fail) {
    Object.assign(this, { load, show, fail, wanted: "null", shown: "null", busy: null });
  }

  /** A null request shows nothing. Resolves once it has caught up. */
  want(request) {
    this.wanted = JSON.stringify(request);
    this.busy ??= this.catchUp().finally(() => {
      this.busy = null;
      if (this.shown !== this.wanted) return this.want(JSON.parse(this.wanted));
    });
    return this.busy;
  }

  async catchUp() {
    if (this.shown === this.wanted) return;
    const current = this.wanted;
    const request = JSON.parse(current);
    this.failed = false;
    try {
      this.show(request && (await this.load(request)));
    } catch (error) {
      this.failed = true;
      if (current === this.wanted) this.fail(error);
    }
    this.shown = current;
  }

  /** Let a request that failed be sent again. */
  retry() {
    if (this.failed) this.shown = undefined;
  }
}
