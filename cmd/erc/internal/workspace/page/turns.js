// @ts-check
// How turns and tags are drawn.

import { app } from "./app.js";
import { el, percent } from "./dom.js";
import { outbox } from "./saving.js";

/** @param {number | undefined} id */
export const tagOf = (id) => app.view.tags.find((tag) => tag.id === id);

/** @param {number | undefined} id */
export const hue = (id) => `--hue: ${tagOf(id)?.colour ?? "var(--soft)"}`;

/** @param {Tag} tag */
export const label = (tag) => el("span.label", { style: hue(tag.id), title: tag.name }, tag.name);

/** @param {Turn} turn */
export const unsaved = (turn) => outbox.findLast((c) => c.id === turn.id)?.to;

/** @param {Turn} turn */
export const said = (turn) => el("span", { style: hue(turn.suggestion?.tag) },
  el("b.said", {}, turn.speaker), " ", el("span.said", {}, ...turn.pieces.map((piece, i) => (i % 2 ? el("mark", {}, piece) : piece))));

/**
 * @param {string} kind
 * @param {number | undefined} tag
 * @param {string} name
 * @param {string} note
 * @param {string} title
 */
const chip = (kind, tag, name, note, title) => el(`span.chip.${kind}`, { style: hue(tag), title }, el("span", {}, name), el("small", {}, note));

/** @param {Turn} turn */
export function suggested({ suggestion: s }) {
  return s ? chip("suggested", s.tag, `${s.label}?`, percent(s.confidence), s.tag ? "A suggestion" : "A suggestion, for which you have no tag") : "";
}

/**
 * Shows the turn's tag or, if it has none, the suggestion.
 * @param {Turn} turn
 */
export function verdict(turn) {
  const mark = unsaved(turn) ?? turn.mark;
  const name = tagOf(mark.tag)?.name;
  if (unsaved(turn)) return chip("unsaved", mark.tag, name ?? "no tag", "not saved", "Not saved yet");
  if (!name) return suggested(turn);
  return mark.accepted ? chip("accepted", mark.tag, name, "accepted", "An accepted suggestion") : chip("given", mark.tag, name, "✓", "Your tag");
}
