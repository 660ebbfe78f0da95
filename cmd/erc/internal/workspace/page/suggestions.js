// @ts-check
// Training, and accepting suggestions in bulk.

import { act, app, look } from "./app.js";
import { $, count, el, fill, number, percent, set, tell } from "./dom.js";
import { change } from "./saving.js";
import { call, reason } from "./server.js";

let method = "";

export function drawSuggestions() {
  const { view } = app;
  if (view.method !== method) $("method").value = (method = view.method) || "linear";
  const source = view.method ? `From ${view.method}, which keeps learning from your ${count(view.given, "tag")}.` : "From the ready-made model, until you train your own.";
  const work = view.unscored ? ` ${number(view.unscored)} to score…` : "";
  set("model", { textContent: view.problem ? `None: ${view.problem}.` : source + (view.training ? " Training…" : work) });
  set("train", { textContent: $("method").value ? "Train" : "Use" });
}

$("method").addEventListener("change", drawSuggestions);
$("train").addEventListener("click", () => act(async () => {
  await change("train", { method: $("method").value });
  await look();
  tell($("method").value ? `Training ${$("method").value} on your ${count(app.view.given, "tag")}.` : "The ready-made model suggests again.", "brief");
}));

/** @type {Offer | undefined} */
let offer;
let asking = Promise.resolve();

/** @param {Offer} o */
function describe(o) {
  if (!o.count) return [el("p", {}, "No suggestion is that confident.")];
  const tested = o.tested
    ? `Tested on your own tags, it was this confident ${count(o.tested, "time")}, and wrong on ${number(o.wrong)}.`
    : "Too few of your own tags test that, so the estimate is cautious.";
  return [
    el("p", {}, el("span.big", {}, count(o.count, "suggestion")), `, of which about ${number(Math.round(o.count * o.error))} (${percent(o.error)}) may be wrong.`),
    el("p.soft", {}, `The model's confidences imply ${percent(o.claimed)}. ${tested}`),
    el("p.soft", {}, app.view.unscored && !app.view.method ? "Utterances that are still to be scored are left out." : ""),
  ];
}

function ponder() {
  const least = Number($("threshold").value);
  [$("least").textContent, $("accept").disabled] = [`${least}%`, true];
  fill("offer", el("p.soft", {}, "Working out the expected error…"));
  const wanted = () => least === Number($("threshold").value);
  asking = asking.then(async () => {
    if (wanted()) offer = await call("offer", { confidence: least / 100 });
    if (!wanted() || !offer) return;
    fill("offer", ...describe(offer));
    $("accept").disabled = !offer.count;
  }).catch((error) => fill("offer", el("p", {}, reason(error))));
}

$("threshold").addEventListener("input", ponder);
$("review").addEventListener("click", () => {
  /** @type {HTMLDialogElement} */ (document.querySelector("#accepting")).showModal();
  ponder();
});
$("accept").addEventListener("click", () => act(async () => {
  const before = app.view.accepted;
  await change("accept", { id: offer?.id });
  await look();
  tell(`Accepted ${count(app.view.accepted - before, "suggestion")}.`, "brief");
}));
