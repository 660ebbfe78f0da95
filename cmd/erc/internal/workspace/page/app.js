// @ts-check
// The view, the pane that is showing, and the order of actions.

import { $, set, tell } from "./dom.js";
import { flush, outbox } from "./saving.js";
import { call, reason, secret } from "./server.js";

/** @type {{at: number, queue: boolean}} Where the person last was. */
const place = JSON.parse(localStorage.getItem(secret) ?? `{"at": 0, "queue": false}`);
$("order").value = place.queue ? "queue" : "";

export const app = {
  view: /** @type {View} */ ({ at: place.at }),
  pane: "",
  /** @type {number[]} Turns that the queue has been told to pass over. */
  skipped: [],
  /** @type {Record<string, {enter?: () => unknown, draw?: () => void}>} */
  panes: {},
};

export const inQueue = () => $("order").value === "queue";

let last = Promise.resolve();

/**
 * Runs a task after those before it, and shows its failure.
 * @param {() => unknown} task
 */
export function enqueue(task) {
  const mine = last.then(async () => {
    try {
      await task();
    } catch (error) {
      tell(reason(error), "bad");
      await look().catch(draw);
    }
    if (last === mine) document.body.ariaBusy = "false";
  });
  document.body.ariaBusy = "true";
  return (last = mine);
}

/** @param {() => unknown} task something that the person did */
export const act = (task) => enqueue(() => (tell(""), task()));

/**
 * Fetches the view, and draws it.
 * @param {string} move
 * @param {number} at
 */
export async function look(move = "", at = app.view.at) {
  app.view = await call("view", {
    at, move, queue: inQueue(), skip: [...app.skipped, ...outbox.map((c) => c.id)],
    search: $("search").value, speaker: $("speaker").value, tag: Number($("with-tag").value), state: $("state").value,
  });
  localStorage.setItem(secret, JSON.stringify({ at: app.view.at, queue: inQueue() }));
  draw();
}

export function draw() {
  const { view } = app;
  if (!view.tags) return;
  if ($("name").textContent !== view.name) [$("name").textContent, document.title] = [view.name, `${view.name} · erc tag`];
  set("undo", { disabled: !view.undo.id, title: `Undo: ${view.undo.name} (Ctrl+Z)` });
  set("redo", { disabled: !view.redo.id, title: `Redo: ${view.redo.name} (Ctrl+Shift+Z)` });
  app.panes[app.pane]?.draw?.();
}

/** @param {string} pane */
export async function show(pane) {
  app.pane = pane;
  for (const name of Object.keys(app.panes)) $(name).hidden = name !== pane;
  for (const button of document.querySelectorAll("nav button")) button.ariaCurrent = button.getAttribute("data-pane") === pane ? "page" : null;
  await look();
  await app.panes[pane].enter?.();
}

/** Tries the outbox again, and shows what the background or another tab has done. */
function refresh() {
  if (document.body.ariaBusy === "true") return;
  enqueue(async () => {
    await flush();
    await look().catch(draw);
  });
}

addEventListener("focus", refresh);
setInterval(() => (outbox.length || !document.hidden && (app.view.training || app.view.unscored)) && refresh(), 500);
