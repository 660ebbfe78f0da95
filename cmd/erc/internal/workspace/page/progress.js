// @ts-check
// The pane of counts, accuracy and disputed tags.

import { app } from "./app.js";
import { $, count, el, fill, number, percent } from "./dom.js";
import { asSentence, call } from "./server.js";
import { colourStyle, suggestionChip, tagChip, tagName, utterance } from "./turns.js";

/** @param {Progress} progress */
function describeAccuracy({ right, tested }) {
  const { method } = app.view;
  const invitation = "Train a model of your own to see its curve.";
  if (!tested) return method ? "Tag a few more to measure it." : invitation;
  const accuracy = `${percent(right / tested)} right on ${number(tested)} of your tags`;
  if (method) return `${method} is ${accuracy}, by five-fold cross-validation.`;
  return `The ready-made model is ${accuracy}. ${invitation}`;
}

/** @param {Turn} turn */
function disputeRow(turn) {
  return el("li", { "data-turn": turn.id }, utterance(turn), el("p.row", {}, tagChip(turn), suggestionChip(turn)));
}

/** @param {Progress} progress */
function drawValidation(progress) {
  fill("curve", el("p.soft", {}, describeAccuracy(progress)));
  $("curve").insertAdjacentHTML("beforeend", progress.curve); // it holds no text of the user's
  if (progress.disputes) {
    fill("disputes", ...progress.disputes.map(disputeRow));
  } else {
    fill("disputes", el("li.soft", {}, "None so far."));
  }
}

let requests = 0;

/** Draws nothing if the pane has been entered again meanwhile. */
async function loadValidation() {
  requests++;
  const thisRequest = requests;
  try {
    const progress = await call("progress");
    if (thisRequest === requests) drawValidation(progress);
  } catch (error) {
    fill("curve", el("p", {}, asSentence(error)));
  }
}

/**
 * @param {number} n
 * @param {string} name
 */
const totalCard = (n, name) => el("div.card", {}, el("b.big", {}, number(n)), el("span.soft", {}, name));

/**
 * Returns the three cells of a tag's row.
 * @param {Tag} tag
 * @param {number} fullWidth the count that would fill the bar
 */
function countCells(tag, fullWidth) {
  const segments = [tag.given, tag.accepted].map((n) => el("i", { style: `width: ${100 * n / fullWidth}%` }));
  const accepted = tag.accepted ? ` + ${number(tag.accepted)} accepted` : "";
  return [
    tagName(tag),
    el("span.bar", { style: colourStyle(tag.id) }, ...segments),
    el("span", {}, number(tag.given), el("small", {}, accepted)),
  ];
}

app.panes.progress = {
  enter() {
    fill("curve", el("p.soft", {}, `Testing on your ${count(app.view.given, "tag")}…`));
    fill("disputes");
    loadValidation(); // not awaited: it can take a while, and nothing else need wait for it
  },
  draw() {
    const { tags, size, given, accepted } = app.view;
    fill("totals",
      totalCard(given, "tagged by you"),
      totalCard(accepted, "accepted suggestions"),
      totalCard(size - given - accepted, "untagged"));
    const mostUses = Math.max(1, ...tags.map((tag) => tag.given + tag.accepted));
    const commonestFirst = tags.toSorted((a, b) => b.given - a.given);
    fill("counts", ...commonestFirst.flatMap((tag) => countCells(tag, mostUses)));
  },
};
