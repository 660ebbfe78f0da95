// @ts-check

/** @typedef {{speaker: string, text: string}} Turn */
/** @typedef {{label: string, confidence: number}} Prediction */

const [chat, token] = ["chat", "token"].map((id) => /** @type {HTMLInputElement} */ (document.getElementById(id)));
const [note, turns] = ["status", "turns"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
token.hidden = !settings.needsToken;

/**
 * Strings among the children stay text.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @returns {Turn[]} */
function readChat() {
  return chat.value.split("\n").filter((line) => line.trim()).map((line) => {
    const [, speaker = "", text] = /^\s*(?:([^:]{1,40}):\s)?(.*)$/s.exec(line) ?? [];
    return { speaker: speaker.trim(), text: text.trim() };
  });
}

/**
 * @param {Turn} turn
 * @param {Prediction} p
 * @param {number} index
 */
function show(turn, p, index) {
  const label = element("span", `label ${settings.hues[p.label]}`, p.label);
  return element("li", "",
    element("small", "", String(index + 1)),
    element("span", "", label, " ", element("small", "", `${Math.round(100 * p.confidence)}%`)),
    element("span", "", element("b", "said", turn.speaker), " ", element("span", "said", turn.text)));
}

document.forms[0].addEventListener("submit", async (event) => {
  event.preventDefault();
  const utterances = readChat();
  note.ariaBusy = "true";
  note.textContent = "Working…";
  turns.replaceChildren();
  try {
    const headers = new Headers(settings.needsToken ? { Authorization: `Bearer ${token.value}` } : {});
    const response = await fetch("v1/classify", { method: "POST", headers, body: JSON.stringify({ utterances }) });
    /** @type {{error?: string, predictions?: Prediction[]}} */
    const answer = await response.json();
    note.textContent = answer.error ?? "";
    turns.append(...(answer.predictions ?? []).map((p, i) => show(utterances[i], p, i)));
  } catch {
    note.textContent = "The server did not answer.";
  }
  note.ariaBusy = null;
});
