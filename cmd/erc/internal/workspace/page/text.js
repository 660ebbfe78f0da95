// @ts-check
// The pane that imports text, and lists what has been imported.

import { act, app, loadView, showPane } from "./app.js";
import { $, ask, count, el, fill, notify, number, onClick } from "./dom.js";
import { change } from "./saving.js";
import { asSentence, call, NeedsOptions } from "./server.js";

/** @type {Source[]} */
let sources = [];

/** @type {File[]} The files of an import that failed, which other reading options may allow. */
let filesToRetry = [];

/** The name of the file that stands for the pasted text. */
let pastedName = "";

const optionsForm = /** @type {HTMLFormElement} */ (document.getElementById("reading"));

/**
 * @param {Source} source
 * @param {number} index
 */
function sourceRow({ name, given, size, first }, index) {
  return el("li.row", {},
    el("span", {}, el("b.said", {}, name), el("small", {}, ` · ${number(given)} of ${number(size)} tagged by you`)),
    el("button", { "data-turn": first }, "Open"),
    el("button", { "data-source": index }, "Delete…"));
}

app.panes.text = {
  async enter() {
    /** @type {Contents} */
    const contents = await call("contents");
    sources = contents.sources ?? [];
    if (sources.length) {
      fill("sources", el("h2", {}, "In this project"), el("ul.brief", {}, ...sources.map(sourceRow)));
    } else {
      fill("sources");
    }
  },
  draw() {
    $("welcome").hidden = app.view.size > 0;
  },
};

/**
 * Without this, a file that the browser cannot read would look like a server that is down.
 * @param {File} file
 */
async function checkReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(`${file.name} is a folder, or has changed since you chose it`);
  }
}

/** @param {File[]} files */
function uploadBody(files) {
  // The form has the fields of both dataset.Options and dataset.Columns. Each ignores the other's.
  const fields = Object.fromEntries(new FormData(optionsForm));
  const body = new FormData();
  body.append("options", JSON.stringify({ ...fields, columns: fields }));
  for (const file of files) body.append("file", file);
  return body;
}

/** @param {File[]} files */
async function upload(files) {
  const shownWarnings = 10;
  notify("Importing…");
  filesToRetry = [];
  try {
    await Promise.all(files.map(checkReadable));
    const { summary, warnings } = await call("import", uploadBody(files));
    if (files[0].name === pastedName) $("pasted").value = "";
    optionsForm.reset();
    await loadView();
    await showPane(app.view.tags.length ? "work" : "tags");
    notify([summary, ...(warnings ?? []).slice(0, shownWarnings)].join("\n"));
  } catch (error) {
    if (error instanceof NeedsOptions) filesToRetry = files;
    await showPane("text");
    notify(`Nothing was imported. ${asSentence(error)}`, "bad");
  }
  const canRetry = filesToRetry.length > 0;
  $("options").toggleAttribute("open", canRetry);
  $("again").hidden = !canRetry;
  $("again").scrollIntoView({ block: "nearest" });
}

$("choose").addEventListener("click", () => $("files").click());

$("files").addEventListener("change", () => {
  const files = [...$("files").files ?? []];
  $("files").value = ""; // so that the same file can be chosen again
  if (files.length) act(() => upload(files));
});

optionsForm.addEventListener("submit", () => {
  const files = filesToRetry;
  if (files.length) act(() => upload(files));
});

addEventListener("dragover", (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault(); // which allows the drop
});

addEventListener("drop", (event) => {
  const files = [...event.dataTransfer?.files ?? []];
  if (!files.length) return;
  event.preventDefault();
  act(() => upload(files));
});

/**
 * Makes each line a text by itself.
 * @param {string} text
 */
function asJSONLines(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return lines.map((line) => JSON.stringify({ text: line })).join("\n");
}

$("paste").addEventListener("submit", () => {
  const pasted = $("pasted").value;
  const content = $("singles").checked ? asJSONLines(pasted) : pasted;
  pastedName = `Pasted ${new Date().toLocaleString("sv")}`; // Swedish dates are written as in ISO 8601
  const file = new File([content], pastedName);
  act(() => upload([file]));
});

$("sample").addEventListener("click", () => {
  $("pasted").value = `Maya: Hi, is my order on its way?
Agent: Let me look it up.
Agent: It seems that it was cancelled last week.
Maya: Wait, what?!
Maya: This is the third time. I am fed up with it.
Agent: I am so sorry. We can still deliver it today.
Maya: I'm worried that nobody will be at home.
Agent: The driver can come after six.
Maya: Oh, wonderful, thank you!`;
});

onClick("source", async (index) => {
  const { name, size, given } = sources[Number(index)];
  const question = `Delete everything from “${name}”: ${count(size, "utterance")} and ${number(given)} of your tags? This cannot be undone.`;
  const agreed = await ask(question, "Delete for good");
  if (!agreed) return;
  act(async () => {
    await change("delete", { source: name });
    await showPane("text");
  });
});
