// Talking to the lab, which holds every rule and every device.

import { waveform } from "./charts.js";
import { $, html, offerUndo, put, say } from "./dom.js";

// What a tab keeps across a reload: its settings, and the names of its work in the lab.
export const remembered = (key) => JSON.parse(sessionStorage.getItem(key));
export const remember = (key, value) => sessionStorage.setItem(key, JSON.stringify(value ?? null));

export async function ask(path, body) {
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/${path}`, body ? { method: "POST", body: sent } : {}).catch(() => {
    throw new Error("the lab has stopped; run `teachuse lab` again, and reload");
  });
  const answer = await response.json().catch(() => ({ error: "the lab failed; its terminal says why" }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export const open = async (path, body = {}) => (await ask(path, body)).name;
export const close = (name) => name && ask(`close/${name}`, {}).catch(() => {});

// A duplicated tab inherits the names of the first one's work, so it swaps them for copies'.
// It is known by a mark that a reload would have removed.
async function takeOwnWork() {
  const isDuplicate = remembered("is-open") && !document.wasDiscarded;
  for (const key of Object.keys(sessionStorage).filter((key) => isDuplicate && /^bench-|-project$/.test(key))) {
    const name = remembered(key);
    remember(key, name && await open(`duplicate/${name}`).catch(() => null));
  }
  remember("is-open", true);
  addEventListener("pageshow", () => remember("is-open", true));
  addEventListener("pagehide", () => remember("is-open", false));
}
await takeOwnWork();

// One net on one device. Actions run in order; `draw` gets the frame of the latest.
export class Bench {
  #name;
  #queue = Promise.resolve();
  #latest = new Map();
  #pending = 0;
  #waving = null;
  #isStale = false;

  constructor(page, draw) {
    Object.assign(this, { page, draw });
    this.#name = remembered(`bench-${page}`);
  }

  // Shows the tab's bench as it was left, even before a reload, or else starts one.
  enter() {
    if (this.on) $("#device").value = this.on;
    else return this.act("show");
  }

  // Of several waiting actions that `supersede`, only the last is sent. Gives null on failure.
  act(action, body = {}, { supersede = false, keepError = false } = {}) {
    if (!keepError) say("#error"); // now, or it would hide the failure of an action that is still running
    if (supersede) this.#latest.set(action, body);
    this.#pending++;
    return (this.#queue = this.#queue.then(() =>
      supersede && this.#latest.get(action) !== body ? null : this.#send(action, body, { isLive: supersede }),
    ).finally(() => this.#pending--));
  }

  // While a later action waits, a frame must not undo the user's choice in a control.
  get isLatest() {
    return this.#pending === 1;
  }

  get isIdle() {
    return this.#pending === 0;
  }

  async #send(action, body, { isLive, isQuiet }) {
    const waiting = action === "step" || action === "use" ? "Waiting for the device…" : "Working. A first start, or a large net on a simulator, can take minutes…";
    const slow = setTimeout(() => say("#busy", waiting), 700);
    try {
      remember(`bench-${this.page}`, (this.#name ??= await open(`new/${this.page}`)));
      const frame = await ask(`benches/${this.#name}/${action}`, body);
      this.on = frame.on;
      if (frame.notes.length) say("#note", frame.notes.join("\n"));
      if (frame.undo) offerUndo(frame.undo, () => this.act("undo"));
      if (this.isLatest || isLive) this.#show(frame); // a drag is answered as it goes
      return frame;
    } catch (error) {
      if (error.status === 404 && this.#name) {
        this.#name = null;
        say("#note", "The lab no longer has this tab's work, so the page starts afresh.");
        return await this.#send("show", {}, {});
      }
      if (!isQuiet) say("#error", error.message);
      if (this.on && action !== "show") await this.#send("show", {}, { isQuiet: true }); // puts the controls back
      return null;
    } finally {
      clearTimeout(slow);
      say("#busy");
    }
  }

  #show(frame) {
    if (this.isLatest && !$(`#page-${this.page}`).hidden) $("#device").value = frame.on;
    put(`#${this.page}-rule`, frame.rule.map((sentence) => html("li", {}, sentence)));
    put(`#${this.page}-source`, frame.source);
    $(`#${this.page}-model`).href = `api/benches/${this.#name}/model`;
    this.draw(frame);
    this.#isStale = true;
    $(`#${this.page}-wave`).style.opacity = 0.45;
    this.#waving ??= this.#wave().finally(() => (this.#waving = null));
  }

  // Simulating the pins takes longer than a step, so one runs at a time, for the latest step.
  async #wave() {
    while (this.#isStale) {
      await new Promise((resume) => setTimeout(resume, 100));
      this.#isStale = false;
      const wave = await ask(`benches/${this.#name}/wave`, {}).catch((error) => ({ signals: [], why: error.message }));
      put(`#${this.page}-wave`, waveform(wave));
    }
    $(`#${this.page}-wave`).style.opacity = 1;
  }
}
