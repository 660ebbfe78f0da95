// @ts-check
// The tagging pane: the conversation, the keys and the filters.

import { act, app, draw, inQueue, look, show } from "./app.js";
import { $, ask, count, el, fill, number, onClick, set, tell } from "./dom.js";
import { change, flush, outbox } from "./saving.js";
import { call } from "./server.js";
import { drawSuggestions } from "./suggestions.js";
import { label, said, unsaved, verdict } from "./turns.js";

/** @type {number[]} The turns that the queue has served. */
const trail = [];
const shown = { at: 0, since: 0 };

const current = () => app.view.turns?.find((turn) => turn.id === app.view.at);

/** @param {string} text @param {string} pane @param {string} button */
const invitation = (text, pane, button) => el("li.empty", {}, el("p", {}, text), el("button.main", { "data-pane": pane }, button));

function drawConversation() {
  const { at, size, matches, turns, conversation: c } = app.view;
  if (!turns) {
    fill("heading");
    const why = matches ? "The queue is empty: you have tagged everything that matches." : "Nothing matches.";
    fill("turns", size ? el("li.empty", {}, why) : invitation("There is no text yet.", "text", "Bring text in"));
    return;
  }
  fill("heading",
    el("span", {}, el("b.said", {}, /^\d+$/.test(c.name) ? `Conversation ${c.name}` : c.name), el("small", {}, ` · ${number(c.given)} of ${number(c.size)} tagged by you`)),
    el("button", { "data-delete": c.id, title: "Delete this conversation" }, "Delete…"));
  fill("turns", ...turns.map((turn) => el("li", { "data-turn": turn.id, "aria-current": turn.id === at ? "true" : undefined },
    el("small", {}, String(turn.number)), said(turn), verdict(turn))));
  if (at !== shown.at) {
    scrollToCurrent();
    Object.assign(shown, { at, since: performance.now() });
  }
}

function scrollToCurrent() {
  const row = $("turns").querySelector("[aria-current]");
  if (row instanceof HTMLElement) $("turns").scrollTop = row.offsetTop - Math.max(0, 0.6 * ($("turns").clientHeight - row.clientHeight));
}

new ResizeObserver(scrollToCurrent).observe($("turns"));

let drawnTags = "";

function drawTags() {
  const { tags } = app.view;
  const [now, chosen] = [JSON.stringify(tags, ["id", "name", "colour", "key"]), $("with-tag").value];
  if (now === drawnTags) return;
  drawnTags = now;
  fill("with-tag", el("option", { value: "" }, "Any tag"), ...tags.map((tag) => el("option", { value: tag.id }, tag.name)));
  $("with-tag").value = tags.some((tag) => String(tag.id) === chosen) ? chosen : "";
  fill("palette", ...(tags.length
    ? tags.map((tag) => el("button", { "data-tag": tag.id }, label(tag), el("kbd", {}, tag.key)))
    : [el("button.main", { "data-pane": "tags" }, "Define your tags")]));
}

app.panes.work = {
  async enter() {
    /** @type {Contents} */
    const { speakers } = await call("contents");
    fill("speakers", ...(speakers ?? []).map((name) => el("option", {}, name)));
  },
  draw() {
    const { matches, size, coming } = app.view;
    drawTags();
    set("matches", { textContent: matches < size ? `${number(matches)} matching · up next` : coming ? "Up next" : "" });
    fill("coming", ...(coming ?? []).map((turn) => el("li", { "data-turn": turn.id }, said(turn), verdict(turn))));
    drawConversation();
    drawSuggestions();
  },
};

/** @param {string} direction */
async function move(direction) {
  const { at, coming, turns } = app.view;
  try {
    await look(direction);
  } catch (error) {
    if (!outbox.length) throw error;
    // Without the server, work can go on among the turns that are on the page.
    if (direction === "next" && turns?.some((turn) => turn.id === coming?.[0]?.id)) app.view.at = coming?.shift()?.id ?? at;
    draw();
    return;
  }
  if (direction === "next" && !app.view.ended) trail.push(at);
  if (app.view.ended) tell(direction === "next" || direction === "down" ? "That was the last one." : "That is the first one.", "brief");
}

/**
 * @param {number | undefined} tag
 * @param {number} pressed when
 */
async function mark(tag, pressed) {
  const turn = current();
  if (!turn) return;
  if (inQueue() && pressed < shown.since - 250) {
    tell("A key was ignored, since this utterance was not on show yet.");
    return;
  }
  outbox.push({ id: turn.id, from: unsaved(turn) ?? turn.mark, to: { tag } });
  await flush();
  if (!unsaved(turn)) turn.mark = { tag };
  await move(tag ? "next" : "");
}

/** @type {Record<string, (pressed: number) => unknown>} */
const keys = {
  Enter(pressed) {
    const turn = current();
    const tag = turn && ((unsaved(turn) ?? turn.mark).tag || turn.suggestion?.tag);
    return tag ? mark(tag, pressed) : tell("There is no suggestion of one of your tags here.", "brief");
  },
  Backspace: (pressed) => mark(undefined, pressed),
  Delete: (pressed) => mark(undefined, pressed),
  ArrowUp: () => move("up"),
  ArrowDown: () => move("down"),
  ArrowLeft: () => (inQueue() ? look("", trail.pop()) : move("back")),
  ArrowRight() {
    if (inQueue()) app.skipped.push(app.view.at);
    return move("next");
  },
};

document.addEventListener("keydown", (event) => {
  const { key, timeStamp } = event;
  const target = /** @type {HTMLElement} */ (event.target);
  if (app.pane !== "work" || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (target.matches("input, select")) {
    if (key === "Escape" || key === "Enter" && !event.isComposing) target.blur();
    return;
  }
  const tag = app.view.tags.find((t) => t.key === key);
  if (key === "/") $("search").focus();
  else if (key === "Enter" && target.matches("button") || !tag && !keys[key]) return;
  else if (!event.repeat || key.startsWith("Arrow")) act(() => (tag ? mark(tag.id, timeStamp) : keys[key](timeStamp)));
  event.preventDefault();
});

onClick("tag", (id) => act(() => mark(Number(id), performance.now())));
onClick("press", (key) => act(() => keys[key](performance.now())));
onClick("turn", (id) => act(async () => {
  await look("", Number(id));
  if (app.pane !== "work") await show("work");
}));

onClick("delete", async (id) => {
  const { name, size, given } = app.view.conversation;
  if (!await ask(`Delete “${name}”, with ${count(size, "utterance")} and ${number(given)} of your tags? This cannot be undone.`, "Delete for good")) return;
  act(async () => {
    await change("delete", { conversation: Number(id) });
    await look();
  });
});

$("filters").addEventListener("input", (event) => {
  if (event.target instanceof HTMLSelectElement) event.target.blur();
  app.skipped = [];
  act(() => look("first"));
});
