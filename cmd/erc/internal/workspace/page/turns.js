// @ts-check
// How turns and tags are drawn.

import { app } from "./app.js";
import { el, percent } from "./dom.js";
import { outbox } from "./saving.js";

/** @param {number | undefined} id */
export const tagOf = (id) => app.view.tags.find((tag) => tag.id === id);

/**
 * Returns the style that gives an element a tag's colour.
 * @param {number | undefined} id
 */
export const colourStyle = (id) => `--hue: ${tagOf(id)?.colour ?? "var(--soft)"}`;

/** @param {Tag} tag */
export const tagName = (tag) => el("span.label", { style: colourStyle(tag.id), title: tag.name }, tag.name);

/**
 * Returns the turn's latest mark that is waiting to be saved, if there is one.
 * @param {Turn} turn
 */
export const unsavedMark = (turn) => outbox.findLast((waiting) => waiting.id === turn.id)?.to;

/**
 * Shows the speaker and the text, with the reasons for the suggestion highlighted.
 * @param {Turn} turn
 */
export function utterance(turn) {
  const pieces = turn.pieces.map((piece, i) => (i % 2 === 1 ? el("mark", {}, piece) : piece));
  return el("span", { style: colourStyle(turn.suggestion?.tag) },
    el("b.said", {}, turn.speaker),
    " ",
    el("span.said", {}, ...pieces));
}

/** @param {{kind: string, tag: number | undefined, name: string, note: string, title: string}} parts */
function chip({ kind, tag, name, note, title }) {
  return el(`span.chip.${kind}`, { style: colourStyle(tag), title }, el("span", {}, name), el("small", {}, note));
}

/** @param {Turn} turn */
export function suggestionChip({ suggestion }) {
  if (!suggestion) return "";
  return chip({
    kind: "suggested",
    tag: suggestion.tag,
    name: `${suggestion.label}?`,
    note: percent(suggestion.confidence),
    title: suggestion.tag ? "A suggestion" : "A suggestion, for which you have no tag",
  });
}

/**
 * Shows the turn's tag or, if it has none, the suggestion.
 * @param {Turn} turn
 */
export function tagChip(turn) {
  const unsaved = unsavedMark(turn);
  const { tag, accepted } = unsaved ?? turn.mark;
  const name = tagOf(tag)?.name;
  if (unsaved) return chip({ kind: "unsaved", tag, name: name ?? "no tag", note: "not saved", title: "Not saved yet" });
  if (!name) return suggestionChip(turn);
  if (accepted) return chip({ kind: "accepted", tag, name, note: "accepted", title: "An accepted suggestion" });
  return chip({ kind: "given", tag, name, note: "✓", title: "Your tag" });
}
