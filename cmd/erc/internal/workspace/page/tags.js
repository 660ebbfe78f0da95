// @ts-check
// The pane that defines tags.

import { act, app, loadView } from "./app.js";
import { $, el, fill, notify, number, onClick } from "./dom.js";
import { change } from "./saving.js";
import { tagOf } from "./turns.js";

/** @param {Tag} tag */
function tagRow(tag) {
  const others = app.view.tags.filter((other) => other !== tag);
  return el("div.tag", { "data-id": tag.id },
    el("input", { name: "colour", type: "color", value: tag.colour, "aria-label": "Colour" }),
    el("input", { name: "name", value: tag.name, "aria-label": "Name", autocomplete: "off" }),
    el("input", { name: "key", value: tag.key, "aria-label": "Key", autocomplete: "off", maxlength: 1 }),
    el("small", {}, `${number(tag.given + tag.accepted)} uses`),
    el("select", { name: "mergeInto", "aria-label": "Merge into" },
      el("option", { value: "" }, "Merge into…"),
      ...others.map((other) => el("option", { value: other.id }, other.name))),
    el("button", { "data-remove": tag.id }, "Remove"));
}

/** Keeps the focus in the same box, though its row may be replaced. */
function drawList() {
  const { tags } = app.view;
  if (!tags.length) {
    fill("tag-list");
    return;
  }
  const inputs = () => [...$("tag-list").querySelectorAll("input")];
  const focused = inputs().findIndex((input) => input === document.activeElement);
  const header = el("div.tag.soft", {}, el("span"), el("span", {}, "Name"), el("span", {}, "Key"));
  fill("tag-list", header, ...tags.map(tagRow));
  inputs()[focused]?.focus();
}

app.panes.tags = {
  draw() {
    const { tags, starter } = app.view;
    $("start").hidden = tags.length > 0;
    $("begin").hidden = tags.length === 0;
    fill("start",
      el("p", {}, "Add tags of your own below, or start from those that the ready-made model can suggest: ", el("b", {}, starter.join(", ")), "."),
      el("p", {}, el("button.main", { "data-start": "" }, `Start with these ${starter.length}`)));
    drawList();
  },
};

/** @param {string[]} names */
async function addTags(names) {
  await change("add-tags", { names });
  await loadView();
}

/**
 * @param {number} id
 * @param {string} field
 * @param {string} value
 */
async function editTag(id, field, value) {
  const from = tagOf(id);
  await change("edit-tag", { from, to: { ...from, [field]: value } });
  await loadView();
}

/**
 * @param {number} id
 * @param {number} mergeInto the tag that its turns get, or 0 for none
 */
async function removeTag(id, mergeInto) {
  await change("remove-tag", { id, mergeInto });
  await loadView();
  notify(`Done: ${app.view.undo.name}. Undo takes it back.`, "brief");
}

onClick("start", () => act(() => addTags(app.view.starter)));
onClick("remove", (id) => act(() => removeTag(Number(id), 0)));

$("add").addEventListener("submit", () => {
  const box = $("new-tag");
  const name = box.value;
  box.value = "";
  act(async () => {
    try {
      await addTags([name]);
    } catch (error) {
      if (!box.value) box.value = name; // unless the next name is being typed
      throw error;
    }
  });
});

$("tag-list").addEventListener("change", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  const id = Number(input.closest("[data-id]")?.getAttribute("data-id"));
  const { name, value } = input;
  act(async () => {
    try {
      if (name === "mergeInto") {
        await removeTag(id, Number(value));
      } else {
        await editTag(id, name, value);
      }
    } catch (error) {
      input.value = input.defaultValue ?? ""; // a select has no defaultValue
      throw error;
    }
  });
});
