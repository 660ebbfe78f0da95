// @ts-check
// The pane that imports text, and lists what has been imported.

import { act, app, look, show } from "./app.js";
import { $, ask, count, el, fill, number, onClick, tell } from "./dom.js";
import { change } from "./saving.js";
import { call, reason } from "./server.js";

/** @type {Source[]} */
let sources = [];
/** @type {File[]} Those of an import that failed, which a change of option tries again. */
let refused = [];

app.panes.text = {
  async enter() {
    sources = (await call("contents")).sources ?? [];
    const rows = sources.map((s, i) => el("li.row", {},
      el("span", {}, el("b.said", {}, s.name), el("small", {}, ` · ${number(s.given)} of ${number(s.size)} tagged by you`)),
      el("button", { "data-turn": s.first }, "Open"), el("button", { "data-source": i }, "Delete…")));
    fill("sources", ...(rows.length ? [el("h2", {}, "In this project"), el("ul.brief", {}, ...rows)] : []));
  },
  draw() {
    $("welcome").hidden = app.view.size > 0;
  },
};

/** @param {File[]} files */
async function upload(files) {
  const options = Object.fromEntries(new FormData(document.forms.namedItem("reading") ?? undefined));
  const body = new FormData();
  body.append("options", JSON.stringify({ ...options, columns: options }));
  for (const file of files) body.append("file", file);
  tell("Importing…");
  try {
    await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Error(`${file.name} is a folder, or has changed since you chose it`);
    })));
    const { summary, warnings } = await call("import", body);
    refused = [];
    $("pasted").value = files[0].name === pastedName ? "" : $("pasted").value;
    document.forms.namedItem("reading")?.reset();
    await look();
    await show(app.view.tags.length ? "work" : "tags");
    tell([summary, ...(warnings ?? []).slice(0, 10)].join("\n"));
  } catch (error) {
    refused = files;
    await show("text");
    tell(`Nothing was imported. ${reason(error)}`, "bad");
    if (!reason(error).includes(" --")) refused = [];
  }
  $("again").hidden = !refused.length;
  $("options").toggleAttribute("open", refused.length > 0);
  $("again").scrollIntoView({ block: "nearest" });
}

let pastedName = "";

$("choose").addEventListener("click", () => $("files").click());
$("files").addEventListener("change", () => {
  const files = [...$("files").files ?? []];
  $("files").value = "";
  if (files.length) act(() => upload(files));
});
$("reading").addEventListener("submit", () => refused.length && act(() => upload(refused)));
addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  const files = [...event.dataTransfer?.files ?? []];
  if (!files.length) return;
  event.preventDefault();
  act(() => upload(files));
});

$("paste").addEventListener("submit", () => {
  let text = $("pasted").value;
  if ($("singles").checked) text = text.split("\n").filter((line) => line.trim()).map((line) => JSON.stringify({ text: line })).join("\n");
  pastedName = `Pasted ${new Date().toLocaleString("sv")}`;
  act(() => upload([new File([text], pastedName)]));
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
  if (!await ask(`Delete everything from “${name}”: ${count(size, "utterance")} and ${number(given)} of your tags? This cannot be undone.`, "Delete for good")) return;
  act(async () => {
    await change("delete", { source: name });
    await show("text");
  });
});
