// @ts-check
// Starts the page, and has what all panes use: moving between them, undo and redo.

import { act, app, loadView, showPane } from "./app.js";
import { $, ask, dialogIsOpen, notify, onClick } from "./dom.js";
import { change, flush, ownSteps } from "./saving.js";
import "./export.js";
import "./progress.js";
import "./tags.js";
import "./text.js";
import "./work.js";

let stepAtOpening = 0; // steps up to this one were made before the tab opened

/** @param {"undo" | "redo"} direction */
async function replay(direction) {
  const step = app.view[direction];
  if (!step.id) return;
  const fromAnotherTab = step.id > stepAtOpening && !ownSteps.has(step.id);
  if (direction === "undo" && fromAnotherTab) {
    const agreed = await ask(`The last step, “${step.name}”, was made in another tab. Undo it?`, "Undo it");
    if (!agreed) return;
  }
  const { turn } = await change(direction, step);
  await loadView("", turn || app.view.at);
  await app.panes[app.pane].enter?.();
  notify(`${direction === "undo" ? "Undone" : "Redone"}: ${step.name}.`, "brief");
}

$("undo").addEventListener("click", () => act(() => replay("undo")));
$("redo").addEventListener("click", () => act(() => replay("redo")));

document.addEventListener("keydown", (event) => {
  const typing = /** @type {Element} */ (event.target).matches("input, textarea");
  if (typing || dialogIsOpen()) return;
  if (!event.ctrlKey && !event.metaKey) return;
  const key = event.key.toLowerCase();
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  const direction = key === "y" || event.shiftKey ? "redo" : "undo";
  act(() => replay(direction));
});

onClick("pane", (pane) => act(() => showPane(pane)));

// After a click, Enter belongs to the tagging again, and not to the button.
document.addEventListener("click", (event) => {
  const byPointer = event.detail > 0;
  if (byPointer) /** @type {Element} */ (event.target).closest("button")?.blur();
}, { capture: true });

// No form leaves the page.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "dialog") event.preventDefault();
});

act(async () => {
  await loadView();
  stepAtOpening = app.view.undo.id;
  await showPane(app.view.size ? "work" : "text");
  await flush();
  await loadView();
});
