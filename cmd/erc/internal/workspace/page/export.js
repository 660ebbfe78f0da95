// @ts-check
// The pane that exports the corpus and the model.

import { act, app } from "./app.js";
import { $, el, tell } from "./dom.js";
import { settled } from "./saving.js";
import { call, send } from "./server.js";

const stem = () => app.view.name.replace(/(?<=.)\.\w+$/, "");

app.panes.export = {
  enter() {
    $("folder").value ||= `${stem()}-model`;
    $("export-method").textContent = app.view.method || "linear";
  },
};

for (const format of ["csv", "jsonl"]) {
  $(format).addEventListener("click", () => act(async () => {
    await settled();
    tell("Exporting…");
    const response = await send("corpus", { csv: format === "csv", accepted: $("with-accepted").checked });
    const [href, download] = [URL.createObjectURL(await response.blob()), `${stem()}-tagged.${format}`];
    el("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    tell(`Your browser is saving ${download}.`);
  }));
}

$("save-model").addEventListener("submit", () => act(async () => {
  await settled();
  tell("Training…");
  tell(`Saved the model in ${await call("model", { folder: $("folder").value, replace: $("replace").checked })}`);
}));
