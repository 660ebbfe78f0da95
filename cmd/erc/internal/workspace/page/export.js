// @ts-check
// The pane that exports the corpus and the model.

import { act, app } from "./app.js";
import { $, el, notify } from "./dom.js";
import { requireSaved } from "./saving.js";
import { call, send } from "./server.js";

/** Returns the project's name without its extension. */
const projectStem = () => app.view.name.replace(/(?<=.)\.\w+$/, "");

app.panes.export = {
  enter() {
    if (!$("folder").value) $("folder").value = `${projectStem()}-model`;
    $("export-method").textContent = app.view.method || "linear";
  },
};

/** @param {"csv" | "jsonl"} format */
async function downloadCorpus(format) {
  await requireSaved();
  notify("Exporting…");
  const response = await send("corpus", { csv: format === "csv", accepted: $("with-accepted").checked });
  const address = URL.createObjectURL(await response.blob());
  const name = `${projectStem()}-tagged.${format}`;
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  notify(`Your browser is saving ${name}.`);
}

async function saveModel() {
  await requireSaved();
  notify("Training…");
  const path = await call("model", { folder: $("folder").value, replace: $("replace").checked });
  notify(`Saved the model in ${path}`);
}

$("csv").addEventListener("click", () => act(() => downloadCorpus("csv")));
$("jsonl").addEventListener("click", () => act(() => downloadCorpus("jsonl")));
$("save-model").addEventListener("submit", () => act(saveModel));
