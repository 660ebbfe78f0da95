// @ts-check
// Changes, and the tags that are not on disk yet.

import { $, count, set } from "./dom.js";
import { call, reason, Refusal, secret } from "./server.js";

/** @type {Change[]} It outlives a reload. */
export const outbox = JSON.parse(sessionStorage.getItem(secret) ?? "[]");

/** @type {Set<number>} The steps that this tab made. */
export const ownSteps = new Set();

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Saved>}
 */
export async function change(path, body) {
  await settled();
  return record(path, body);
}

/** Throws unless every tag is on disk. */
export async function settled() {
  await flush();
  if (outbox.length) throw new Error("that has to wait until your tags are saved");
}

/** @param {string} path @param {object} body */
async function record(path, body) {
  const saved = await call(path, body);
  ownSteps.add(saved.step);
  return saved;
}

/** Saves the outbox in order. It keeps what may yet be saved, and throws for a tag that is refused. */
export async function flush() {
  let failure = "";
  const slow = setTimeout(() => show("Saving…", $("unsaved").textContent), 100);
  try {
    for (; outbox.length; outbox.shift()) {
      await record("mark", outbox[0]); // oxlint-disable-line no-await-in-loop
    }
  } catch (error) {
    if (error instanceof Refusal) {
      outbox.shift();
      throw new Refusal(`your tag was not saved, since ${error.message}. Look again, and press the key if you still want it`);
    }
    failure = `${count(outbox.length, "tag")} not saved. ${reason(error)} This tab keeps your work and goes on trying, so leave it open.`;
  } finally {
    clearTimeout(slow);
    show(outbox.length ? "Not saved" : "All saved", failure);
  }
}

/** @param {string} status @param {string} failure */
function show(status, failure) {
  sessionStorage.setItem(secret, JSON.stringify(outbox));
  set("saved", { textContent: status, className: failure && "bad" });
  set("unsaved", { textContent: failure, hidden: !failure });
}

addEventListener("beforeunload", (event) => outbox.length && event.preventDefault());
