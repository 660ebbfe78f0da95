// @ts-check
// The pane that defines tags.

import { act, app, look } from "./app.js";
import { $, el, fill, number, onClick, tell } from "./dom.js";
import { change } from "./saving.js";
import { tagOf } from "./turns.js";

/** @param {Tag} tag */
const row = (tag) => el("div.tag", { "data-id": tag.id },
  el("input", { name: "colour", type: "color", value: tag.colour, "aria-label": "Colour" }),
  el("input", { name: "name", value: tag.name, "aria-label": "Name", autocomplete: "off" }),
  el("input", { name: "key", value: tag.key, "aria-label": "Key", autocomplete: "off", maxlength: 1 }),
  el("small", {}, `${number(tag.given + tag.accepted)} uses`),
  el("select", { name: "heir", "aria-label": "Merge into" }, el("option", { value: "" }, "Merge into…"),
    ...app.view.tags.filter((other) => other !== tag).map((other) => el("option", { value: other.id }, other.name))),
  el("button", { "data-remove": tag.id }, "Remove"));

app.panes.tags = {
  draw() {
    const { tags, starter } = app.view;
    const focused = [...$("tag-list").querySelectorAll("input")].findIndex((input) => input === document.activeElement);
    [$("start").hidden, $("begin").hidden] = [tags.length > 0, !tags.length];
    fill("start",
      el("p", {}, "Add tags of your own below, or start from those that the ready-made model can suggest: ", el("b", {}, starter.join(", ")), "."),
      el("p", {}, el("button.main", { "data-start": "" }, `Start with these ${starter.length}`)));
    const head = el("div.tag.soft", {}, ...["", "Name", "Key"].map((name) => el("span", {}, name)));
    fill("tag-list", ...(tags.length ? [head, ...tags.map(row)] : []));
    $("tag-list").querySelectorAll("input")[focused]?.focus();
  },
};

/**
 * @param {string} path
 * @param {object} body
 */
async function save(path, body) {
  await change(path, body);
  await look();
  if (path === "remove-tag") tell(`Done: ${app.view.undo.name}. Undo takes it back.`, "brief");
}

onClick("start", () => act(() => save("add-tags", { names: app.view.starter })));
onClick("remove", (id) => act(() => save("remove-tag", { id: Number(id) })));

$("add").addEventListener("submit", () => {
  const name = $("new-tag").value;
  $("new-tag").value = "";
  act(() => save("add-tags", { names: [name] }).catch((error) => {
    $("new-tag").value ||= name;
    throw error;
  }));
});

$("tag-list").addEventListener("change", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  const [id, { name, value }] = [Number(input.closest("[data-id]")?.getAttribute("data-id")), input];
  act(() => (name === "heir" ? save("remove-tag", { id, heir: Number(value) }) : save("edit-tag", { from: tagOf(id), to: { ...tagOf(id), [name]: value } }))
    .catch((error) => {
      input.value = input.defaultValue ?? "";
      throw error;
    }));
});
