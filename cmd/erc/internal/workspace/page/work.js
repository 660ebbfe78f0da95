// @ts-check
// The tagging pane: the conversation, the keys and the filters.

import { act, app, draw, inQueue, loadView, showPane } from "./app.js";
import { $, ask, count, dialogIsOpen, el, fill, notify, number, onClick, set } from "./dom.js";
import { change, flush, outbox } from "./saving.js";
import { call } from "./server.js";
import { drawSuggestions } from "./suggestions.js";
import { tagChip, tagName, unsavedMark, utterance } from "./turns.js";

/** @type {number[]} The turns that were left with "next", so that the queue can go back. */
const visited = [];

/** The current turn as it was last drawn, and since when. */
let shown = { at: 0, since: 0 };

const currentTurn = () => app.view.turns?.find((turn) => turn.id === app.view.at);

function whyNoTurns() {
  const { size, matches } = app.view;
  if (!size) {
    return el("li.empty", {}, el("p", {}, "There is no text yet."), el("button.main", { "data-pane": "text" }, "Bring text in"));
  }
  return el("li.empty", {}, matches ? "The queue is empty: you have tagged everything that matches." : "Nothing matches.");
}

function drawHeading() {
  const { id, name, given, size } = app.view.conversation;
  const title = /^\d+$/.test(name) ? `Conversation ${name}` : name;
  fill("heading",
    el("span", {}, el("b.said", {}, title), el("small", {}, ` · ${number(given)} of ${number(size)} tagged by you`)),
    el("button", { "data-delete": id, title: "Delete this conversation" }, "Delete…"));
}

/** @param {Turn} turn */
function turnRow(turn) {
  const attributes = { "data-turn": turn.id, "aria-current": turn.id === app.view.at ? "true" : undefined };
  return el("li", attributes, el("small", {}, String(turn.number)), utterance(turn), tagChip(turn));
}

function drawConversation() {
  const { at, turns } = app.view;
  if (!turns) {
    fill("heading");
    fill("turns", whyNoTurns());
    return;
  }
  drawHeading();
  fill("turns", ...turns.map(turnRow));
  if (at !== shown.at) {
    scrollToCurrent();
    shown = { at, since: performance.now() };
  }
}

/** Puts the current turn a little below the middle, since the turns before it matter most. */
function scrollToCurrent() {
  const list = $("turns");
  const row = list.querySelector("[aria-current]");
  if (!(row instanceof HTMLElement)) return;
  const spaceAbove = Math.max(0, 0.6 * (list.clientHeight - row.clientHeight));
  list.scrollTop = row.offsetTop - spaceAbove;
}

new ResizeObserver(scrollToCurrent).observe($("turns"));

let drawnTags = "";

/** Draws the tags' buttons and their filter, unless only their counts have changed. */
function drawTags() {
  const { tags } = app.view;
  const description = JSON.stringify(tags, ["id", "name", "colour", "key"]);
  if (description === drawnTags) return;
  drawnTags = description;

  const chosen = $("with-tag").value;
  const options = tags.map((tag) => el("option", { value: tag.id }, tag.name));
  fill("with-tag", el("option", { value: "" }, "Any tag"), ...options);
  $("with-tag").value = tags.some((tag) => String(tag.id) === chosen) ? chosen : "";

  if (tags.length) {
    fill("palette", ...tags.map((tag) => el("button", { "data-tag": tag.id }, tagName(tag), el("kbd", {}, tag.key))));
  } else {
    fill("palette", el("button.main", { "data-pane": "tags" }, "Define your tags"));
  }
}

function drawComing() {
  const { matches, size, coming } = app.view;
  let heading = "";
  if (matches < size) {
    heading = `${number(matches)} matching · up next`;
  } else if (coming) {
    heading = "Up next";
  }
  set("matches", { textContent: heading });
  fill("coming", ...(coming ?? []).map((turn) => el("li", { "data-turn": turn.id }, utterance(turn), tagChip(turn))));
}

app.panes.work = {
  async enter() {
    /** @type {Contents} */
    const { speakers } = await call("contents");
    fill("speakers", ...(speakers ?? []).map((name) => el("option", {}, name)));
  },
  draw() {
    drawTags();
    drawComing();
    drawConversation();
    drawSuggestions();
  },
};

/** @param {string} direction */
async function move(direction) {
  const from = app.view.at;
  try {
    await loadView(direction);
  } catch (error) {
    if (!outbox.length) throw error;
    if (direction === "next") advanceOffline();
    draw();
    return;
  }
  if (app.view.ended) {
    const forwards = direction === "next" || direction === "down";
    notify(forwards ? "That was the last one." : "That is the first one.", "brief");
  } else if (direction === "next") {
    visited.push(from);
  }
}

/** Without the server, work can go on among the turns that are on the page. */
function advanceOffline() {
  const { coming, turns } = app.view;
  if (!coming?.length || !turns) return;
  const next = coming[0];
  if (!turns.some((turn) => turn.id === next.id)) return;
  coming.shift();
  app.view.at = next.id;
}

/** How many milliseconds before a turn appears a key may be pressed, and still count for it. */
const typeAhead = 250;

/**
 * Gives the current turn a tag and moves on, or clears its tag and stays.
 * @param {number | undefined} tag
 * @param {number} pressedAt
 */
async function mark(tag, pressedAt) {
  const turn = currentTurn();
  if (!turn) return;
  if (inQueue() && pressedAt < shown.since - typeAhead) {
    notify("A key was ignored, since this utterance was not on show yet.");
    return;
  }
  outbox.push({ id: turn.id, from: unsavedMark(turn) ?? turn.mark, to: { tag } });
  await flush();
  if (!unsavedMark(turn)) turn.mark = { tag };
  await move(tag ? "next" : "");
}

/**
 * Makes the tag that the current turn shows, suggested or accepted, the person's own.
 * @param {number} pressedAt
 */
async function agree(pressedAt) {
  const turn = currentTurn();
  const shownMark = turn && (unsavedMark(turn) ?? turn.mark);
  const tag = shownMark?.tag || turn?.suggestion?.tag;
  if (tag) {
    await mark(tag, pressedAt);
  } else {
    notify("There is no suggestion of one of your tags here.", "brief");
  }
}

function goBack() {
  return inQueue() ? loadView("", visited.pop()) : move("back");
}

function skip() {
  if (inQueue()) app.skipped.push(app.view.at);
  return move("next");
}

/** @typedef {(pressedAt: number) => unknown} KeyAction */

/** @type {Record<string, KeyAction>} */
const keyActions = {
  Enter: agree,
  Backspace: (pressedAt) => mark(undefined, pressedAt),
  Delete: (pressedAt) => mark(undefined, pressedAt),
  ArrowUp: () => move("up"),
  ArrowDown: () => move("down"),
  ArrowLeft: goBack,
  ArrowRight: skip,
};

/**
 * @param {string} key
 * @returns {KeyAction | undefined}
 */
function actionOf(key) {
  const tag = app.view.tags.find((candidate) => candidate.key === key);
  if (tag) return (pressedAt) => mark(tag.id, pressedAt);
  return keyActions[key];
}

document.addEventListener("keydown", (event) => {
  const { key, timeStamp } = event;
  const target = /** @type {HTMLElement} */ (event.target);
  if (app.pane !== "work" || event.ctrlKey || event.metaKey || event.altKey || dialogIsOpen()) return;
  if (target.matches("input, select")) {
    if (key === "Escape" || (key === "Enter" && !event.isComposing)) target.blur();
    return;
  }
  if (key === "Enter" && target.matches("button")) return;
  if (key === "/") {
    event.preventDefault();
    $("search").focus();
    return;
  }
  const action = actionOf(key);
  if (!action) return;
  event.preventDefault();
  // Holding a key down may move, but never tags.
  if (!event.repeat || key.startsWith("Arrow")) act(() => action(timeStamp));
});

onClick("tag", (id) => act(() => mark(Number(id), performance.now())));
onClick("press", (key) => act(() => keyActions[key](performance.now())));
onClick("turn", (id) => act(async () => {
  await loadView("", Number(id));
  if (app.pane !== "work") await showPane("work");
}));

onClick("delete", async (id) => {
  const { name, size, given } = app.view.conversation;
  const question = `Delete “${name}”, with ${count(size, "utterance")} and ${number(given)} of your tags? This cannot be undone.`;
  const agreed = await ask(question, "Delete for good");
  if (!agreed) return;
  act(async () => {
    await change("delete", { conversation: Number(id) });
    await loadView();
  });
});

$("filters").addEventListener("input", (event) => {
  if (event.target instanceof HTMLSelectElement) event.target.blur();
  app.skipped = [];
  act(() => loadView("first"));
});
