// @ts-check
// Changes, and the tags that are not on disk yet.

import { $, count, set } from "./dom.js";
import { asSentence, call, Refusal, secret } from "./server.js";

/** @type {Change[]} The tags that are waiting to be saved. They outlive a reload. */
export const outbox = JSON.parse(sessionStorage.getItem(secret) ?? "[]");

/** @type {Set<number>} The steps that this tab made. */
export const ownSteps = new Set();

/**
 * Changes the project, after any tags that are waiting.
 * @param {string} path
 * @param {object} body
 */
export async function change(path, body) {
  await requireSaved();
  return sendChange(path, body);
}

/** Throws unless every tag is on disk. */
export async function requireSaved() {
  await flush();
  if (outbox.length) throw new Error("that has to wait until your tags are saved");
}

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Saved>}
 */
async function sendChange(path, body) {
  const saved = await call(path, body);
  ownSteps.add(saved.step);
  return saved;
}

/** Saves the outbox in order. It keeps what may yet be saved, and throws for a tag that is refused. */
export async function flush() {
  let failure = "";
  const slowTimer = setTimeout(() => showStatus("Saving…", $("unsaved").textContent), 100);
  try {
    while (outbox.length) {
      await sendChange("mark", outbox[0]); // oxlint-disable-line no-await-in-loop
      outbox.shift();
    }
  } catch (error) {
    if (error instanceof Refusal) {
      outbox.shift();
      throw new Refusal(`your tag was not saved, since ${error.message}. Look again, and press the key if you still want it`);
    }
    failure = `${count(outbox.length, "tag")} not saved. ${asSentence(error)} This tab keeps your work and goes on trying, so leave it open.`;
  } finally {
    clearTimeout(slowTimer);
    showStatus(outbox.length ? "Not saved" : "All saved", failure);
  }
}

/**
 * Also stores the outbox, so that a reload keeps whatever the status says is unsaved.
 * @param {string} status
 * @param {string} failure
 */
function showStatus(status, failure) {
  sessionStorage.setItem(secret, JSON.stringify(outbox));
  set("saved", { textContent: status, className: failure ? "bad" : "" });
  set("unsaved", { textContent: failure, hidden: !failure });
}

addEventListener("beforeunload", (event) => {
  if (outbox.length) event.preventDefault();
});
