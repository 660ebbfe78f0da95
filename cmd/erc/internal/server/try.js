// @ts-check

/** @typedef {{speaker: string, text: string}} Turn */
/** @typedef {{label: string, confidence: number}} Prediction */
/** @typedef {{error?: string, predictions?: Prediction[]}} Answer */

const chatInput = /** @type {HTMLTextAreaElement} */ (document.getElementById("chat"));
const tokenInput = /** @type {HTMLInputElement} */ (document.getElementById("token"));
const statusLine = /** @type {HTMLElement} */ (document.getElementById("status"));
const turnList = /** @type {HTMLElement} */ (document.getElementById("turns"));

/**
 * Makes an element. A string among the children is added as text, never as markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/**
 * Reads `Speaker: text`. A line that does not start with a name is all text.
 * @param {string} line
 * @returns {Turn}
 */
function parseTurn(line) {
  const match = /^\s*([^:]{1,40}):\s(.*)$/s.exec(line);
  if (!match) {
    return { speaker: "", text: line.trim() };
  }
  const [, speaker, text] = match;
  return { speaker: speaker.trim(), text: text.trim() };
}

/**
 * @param {number} number the turn's place in the conversation, from 1
 * @param {Turn} turn
 * @param {Prediction} prediction
 */
function renderTurn(number, turn, prediction) {
  const label = element("span", `label ${settings.hues[prediction.label]}`, prediction.label);
  const confidence = element("small", "", `${Math.round(100 * prediction.confidence)}%`);
  const speaker = element("b", "said", turn.speaker);
  const text = element("span", "said", turn.text);
  return element(
    "li",
    "",
    element("small", "", String(number)),
    element("span", "", label, " ", confidence),
    element("span", "", speaker, " ", text),
  );
}

/**
 * @param {Turn[]} utterances
 * @returns {Promise<Answer>}
 */
async function classify(utterances) {
  try {
    const headers = new Headers();
    if (settings.needsToken) {
      headers.set("Authorization", `Bearer ${tokenInput.value}`);
    }
    const body = JSON.stringify({ utterances });
    const response = await fetch("v1/classify", { method: "POST", headers, body });
    return await response.json();
  } catch {
    return { error: "The server did not answer." };
  }
}

/** @param {SubmitEvent} event */
async function submit(event) {
  event.preventDefault();
  const lines = chatInput.value.split("\n").filter((line) => line.trim() !== "");
  const turns = lines.map(parseTurn);

  statusLine.ariaBusy = "true";
  statusLine.textContent = "Working…";
  turnList.replaceChildren();

  const { error = "", predictions = [] } = await classify(turns);
  for (const [i, prediction] of predictions.entries()) {
    turnList.append(renderTurn(i + 1, turns[i], prediction));
  }
  statusLine.textContent = error;
  statusLine.ariaBusy = null;
}

tokenInput.hidden = !settings.needsToken;
document.forms[0].addEventListener("submit", submit);
