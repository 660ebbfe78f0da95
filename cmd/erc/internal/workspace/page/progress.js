// @ts-check
// The pane of counts, accuracy and disputed tags.

import { app } from "./app.js";
import { $, count, el, fill, number, percent } from "./dom.js";
import { call, reason } from "./server.js";
import { hue, label, said, suggested, verdict } from "./turns.js";

/** @param {Progress} p */
function drawCheck(p) {
  const { method } = app.view;
  const right = `${percent(p.right / p.tested)} right on ${number(p.tested)} of your tags`;
  const note = method
    ? p.tested ? `${method} is ${right}, by five-fold cross-validation.` : "Tag a few more to measure it."
    : `${p.tested ? `The ready-made model is ${right}. ` : ""}Train a model of your own to see its curve.`;
  fill("curve", el("p.soft", {}, note));
  $("curve").insertAdjacentHTML("beforeend", p.curve);
  fill("disputes", ...(p.disputes?.map((turn) => el("li", { "data-turn": turn.id }, said(turn), el("p.row", {}, verdict(turn), suggested(turn))))
    ?? [el("li.soft", {}, "None so far.")]));
}

let latest = 0;

app.panes.progress = {
  enter() {
    const mine = ++latest;
    fill("curve", el("p.soft", {}, `Testing on your ${count(app.view.given, "tag")}…`));
    fill("disputes");
    // This can take a while, and nothing else need wait for it.
    call("progress").then((p) => mine === latest && drawCheck(p), (error) => fill("curve", el("p", {}, reason(error))));
  },
  draw() {
    const { tags, size, given, accepted } = app.view;
    fill("totals", ...Object.entries({ "tagged by you": given, "accepted suggestions": accepted, untagged: size - given - accepted })
      .map(([name, n]) => el("div.card", {}, el("b.big", {}, number(n)), el("span.soft", {}, name))));
    const most = Math.max(1, ...tags.map((tag) => tag.given + tag.accepted));
    fill("counts", ...tags.toSorted((a, b) => b.given - a.given).flatMap((tag) => [
      label(tag),
      el("span.bar", { style: hue(tag.id) }, ...[tag.given, tag.accepted].map((n) => el("i", { style: `width: ${100 * n / most}%` }))),
      el("span", {}, number(tag.given), el("small", {}, tag.accepted ? ` + ${number(tag.accepted)} accepted` : "")),
    ]));
  },
};
