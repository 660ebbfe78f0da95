// @ts-check
// The view, the pane that is showing, and the order of actions.

import { $, notify, set } from "./dom.js";
import { flush, outbox } from "./saving.js";
import { asSentence, call, secret } from "./server.js";

/** @type {{at: number, queue: boolean}} Where the person last was. */
const lastPlace = JSON.parse(localStorage.getItem(secret) ?? `{"at": 0, "queue": false}`);
$("order").value = lastPlace.queue ? "queue" : "";

export const app = {
  view: /** @type {View} */ ({ at: lastPlace.at }),
  pane: "",
  /** @type {number[]} Turns that the queue has been told to pass over. */
  skipped: [],
  /**
   * Each pane's module adds itself. enter runs when the pane is shown, and draw for each new view.
   * @type {Record<string, {enter?: () => unknown, draw?: () => void}>}
   */
  panes: {},
};

export const inQueue = () => $("order").value === "queue";

let lastTask = Promise.resolve();

/**
 * Runs a task after those before it, and shows its failure. The page is busy until the last is done.
 * @param {() => unknown} task
 */
function enqueue(task) {
  const thisTask = lastTask.then(async () => {
    try {
      await task();
    } catch (error) {
      notify(asSentence(error), "bad");
      await reloadOrRedraw();
    }
    if (lastTask === thisTask) document.body.ariaBusy = "false";
  });
  lastTask = thisTask;
  document.body.ariaBusy = "true";
}

/**
 * Is enqueue for something that the person did, which clears the last notice.
 * @param {() => unknown} task
 */
export function act(task) {
  enqueue(() => {
    notify("");
    return task();
  });
}

/**
 * Fetches the view, and draws it.
 * @param {string} move see viewRequest in view.go
 * @param {number} at
 */
export async function loadView(move = "", at = app.view.at) {
  app.view = await call("view", {
    at,
    move,
    queue: inQueue(),
    skip: [...app.skipped, ...outbox.map((waiting) => waiting.id)],
    search: $("search").value,
    speaker: $("speaker").value,
    tag: Number($("with-tag").value),
    state: $("state").value,
  });
  localStorage.setItem(secret, JSON.stringify({ at: app.view.at, queue: inQueue() }));
  draw();
}

/** Draws the old view again if the server cannot give a new one. */
async function reloadOrRedraw() {
  try {
    await loadView();
  } catch {
    draw();
  }
}

export function draw() {
  const { view } = app;
  if (!view.tags) return; // no view has been loaded yet
  if ($("name").textContent !== view.name) {
    $("name").textContent = view.name;
    document.title = `${view.name} · erc tag`;
  }
  set("undo", { disabled: !view.undo.id, title: `Undo: ${view.undo.name} (Ctrl+Z)` });
  set("redo", { disabled: !view.redo.id, title: `Redo: ${view.redo.name} (Ctrl+Shift+Z)` });
  app.panes[app.pane]?.draw?.();
}

/** @param {string} pane */
export async function showPane(pane) {
  app.pane = pane;
  for (const name of Object.keys(app.panes)) {
    $(name).hidden = name !== pane;
  }
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaCurrent = button.getAttribute("data-pane") === pane ? "page" : null;
  }
  await loadView();
  await app.panes[pane].enter?.();
}

/** Tries the outbox again, and shows what the background or another tab has done. */
function refresh() {
  if (document.body.ariaBusy === "true") return;
  enqueue(async () => {
    await flush();
    await reloadOrRedraw();
  });
}

addEventListener("focus", refresh);
setInterval(() => {
  const modelIsBusy = app.view.training || app.view.unscored > 0;
  if (outbox.length || (modelIsBusy && !document.hidden)) refresh();
}, 500);
