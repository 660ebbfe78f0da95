// @ts-check
// Training, and accepting suggestions in bulk.

import { act, app, loadView } from "./app.js";
import { $, count, dialog, el, fill, notify, number, percent, set } from "./dom.js";
import { change } from "./saving.js";
import { asSentence, call } from "./server.js";

let drawnMethod = "";

export function drawSuggestions() {
  // The menu is left alone unless the method has changed, since the person may be choosing another.
  if (app.view.method !== drawnMethod) {
    drawnMethod = app.view.method;
    $("method").value = drawnMethod || "linear";
  }
  set("model", { textContent: describeModel() });
  set("train", { textContent: $("method").value ? "Train" : "Use" });
}

function describeModel() {
  const { problem, method, given, training, unscored } = app.view;
  if (problem) return `None: ${problem}.`;
  const source = method
    ? `From ${method}, which keeps learning from your ${count(given, "tag")}.`
    : "From the ready-made model, until you train your own.";
  if (training) return `${source} Training…`;
  if (unscored) return `${source} ${number(unscored)} to score…`;
  return source;
}

async function train() {
  const method = $("method").value;
  await change("train", { method });
  await loadView();
  notify(method ? `Training ${method} on your ${count(app.view.given, "tag")}.` : "The ready-made model suggests again.", "brief");
}

$("method").addEventListener("change", drawSuggestions);
$("train").addEventListener("click", () => act(train));

/** The offer that the dialog shows. */
let offerID = "";

/** Offers are fetched one at a time, since the server keeps only its last. */
let lastRequest = Promise.resolve();

/** @param {Offer} offer */
function describeOffer(offer) {
  if (!offer.count) return [el("p", {}, "No suggestion is that confident.")];
  const expectedWrong = Math.round(offer.count * offer.error);
  const tested = offer.tested
    ? `Tested on your own tags, it was this confident ${count(offer.tested, "time")}, and wrong on ${number(offer.wrong)}.`
    : "Too few of your own tags test that, so the estimate is cautious.";
  const incomplete = app.view.unscored > 0 && !app.view.method;
  return [
    el("p", {},
      el("span.big", {}, count(offer.count, "suggestion")),
      `, of which about ${number(expectedWrong)} (${percent(offer.error)}) may be wrong.`),
    el("p.soft", {}, `The model's confidences imply ${percent(offer.claimed)}. ${tested}`),
    el("p.soft", {}, incomplete ? "Utterances that are still to be scored are left out." : ""),
  ];
}

const chosenThreshold = () => Number($("threshold").value);

/**
 * Does nothing once the slider has moved on.
 * @param {number} threshold in per cent
 */
async function fetchOffer(threshold) {
  if (threshold !== chosenThreshold()) return;
  try {
    /** @type {Offer} */
    const offer = await call("offer", { confidence: threshold / 100 });
    if (threshold !== chosenThreshold()) return;
    offerID = offer.id;
    fill("offer", ...describeOffer(offer));
    $("accept").disabled = offer.count === 0;
  } catch (error) {
    fill("offer", el("p", {}, asSentence(error)));
  }
}

function updateOffer() {
  const threshold = chosenThreshold();
  $("least").textContent = `${threshold}%`;
  $("accept").disabled = true;
  fill("offer", el("p.soft", {}, "Working out the expected error…"));
  lastRequest = lastRequest.then(() => fetchOffer(threshold));
}

async function acceptOffer() {
  const acceptedBefore = app.view.accepted;
  await change("accept", { id: offerID });
  await loadView();
  notify(`Accepted ${count(app.view.accepted - acceptedBefore, "suggestion")}.`, "brief");
}

$("threshold").addEventListener("input", updateOffer);
$("review").addEventListener("click", () => {
  dialog("accepting").showModal();
  updateOffer();
});
$("accept").addEventListener("click", () => act(acceptOffer));
