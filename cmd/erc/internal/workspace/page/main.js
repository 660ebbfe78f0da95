// @ts-check
// Starts the page, and has what all panes share: moving between them, undo and redo.

import { act, app, look, show } from "./app.js";
import { $, ask, onClick, tell } from "./dom.js";
import { change, flush, ownSteps } from "./saving.js";
import "./export.js";
import "./progress.js";
import "./tags.js";
import "./text.js";
import "./work.js";

let firstStep = 0; // steps up to this one were made before the tab opened

/** @param {"undo" | "redo"} way */
async function replay(way) {
  const step = app.view[way];
  const foreign = way === "undo" && step.id > firstStep && !ownSteps.has(step.id);
  if (!step.id || foreign && !await ask(`The last step, “${step.name}”, was made in another tab. Undo it?`, "Undo it")) return;
  const { turn } = await change(way, step);
  await look("", turn || app.view.at);
  await app.panes[app.pane].enter?.();
  tell(`${way === "undo" ? "Undone" : "Redone"}: ${step.name}.`, "brief");
}

$("undo").addEventListener("click", () => act(() => replay("undo")));
$("redo").addEventListener("click", () => act(() => replay("redo")));
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const typing = /** @type {Element} */ (event.target).matches("input, textarea") || document.querySelector("dialog[open]");
  if (typing || !(event.ctrlKey || event.metaKey) || key !== "z" && key !== "y") return;
  event.preventDefault();
  act(() => replay(key === "y" || event.shiftKey ? "redo" : "undo"));
});

onClick("pane", (pane) => act(() => show(pane)));
// After a click, Enter belongs to the tagging again, and not to the button.
document.addEventListener("click", (event) => event.detail && /** @type {Element} */ (event.target).closest("button")?.blur(), true);
document.addEventListener("submit", (event) => /** @type {HTMLFormElement} */ (event.target).method === "dialog" || event.preventDefault());

act(async () => {
  await look();
  firstStep = app.view.undo.id;
  await show(app.view.size ? "work" : "text");
  await flush();
  await look();
});
