// @ts-check
// Making, finding and changing elements.

/**
 * Finds an element by its id. It is typed as an input, since most of those used are.
 * @param {string} id
 */
export const $ = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} id */
export const dialog = (id) => /** @type {HTMLDialogElement} */ (document.getElementById(id));

export const dialogIsOpen = () => document.querySelector("dialog[open]") !== null;

/**
 * Makes an element. A string among the children stays text, and is never read as HTML.
 * @param {string} kind an element's name, and then classes after dots, as in "p.soft"
 * @param {Record<string, string | number | undefined>} attributes
 * @param {...(Node | string)} children
 */
export function el(kind, attributes = {}, ...children) {
  const [name, ...classes] = kind.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(attribute, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * Replaces an element's children. It leaves those that would not change, so that a selection
 * or a click survives a refresh.
 * @param {string} id
 * @param {...Node} children
 */
export function fill(id, ...children) {
  const parent = $(id);
  const old = [...parent.childNodes];
  for (const [i, child] of children.entries()) {
    if (i >= old.length) {
      parent.append(child);
    } else if (!old[i].isEqualNode(child)) {
      old[i].replaceWith(child);
    }
  }
  for (const extra of old.slice(children.length)) extra.remove();
}

/**
 * Sets only the properties that would change, since any change costs a layout.
 * @param {string} id
 * @param {Partial<HTMLInputElement>} properties
 */
export function set(id, properties) {
  const element = $(id);
  for (const [name, value] of Object.entries(properties)) {
    if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
  }
}

/**
 * Handles clicks on any element, present or future, that has the attribute data-NAME.
 * @param {string} name
 * @param {(value: string) => unknown} handle
 */
export function onClick(name, handle) {
  document.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target).closest(`[data-${name}]`);
    if (target) handle(target.getAttribute(`data-${name}`) ?? "");
  });
}

/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

/**
 * Never rounds up to 100%.
 * @param {number} fraction
 */
export function percent(fraction) {
  const highest = fraction < 1 ? 99 : 100;
  return `${Math.min(Math.round(100 * fraction), highest)}%`;
}

/**
 * Writes "1 tag" or "2 tags".
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

let fadeTimer = 0;

/**
 * Shows a notice, or hides it if text is empty. A brief one fades, and the others stay until
 * the next action.
 * @param {string} text
 * @param {"" | "brief" | "bad"} kind
 */
export function notify(text, kind = "") {
  set("notice", { textContent: text, hidden: !text, className: `notice ${kind}` });
  clearTimeout(fadeTimer);
  if (kind === "brief") fadeTimer = setTimeout(() => notify(""), 2500);
}

/**
 * Resolves to whether the person agreed.
 * @param {string} question
 * @param {string} yes the text of the button that agrees
 * @returns {Promise<boolean>}
 */
export function ask(question, yes) {
  const asking = dialog("asking");
  $("question").textContent = question;
  $("yes").textContent = yes;
  asking.returnValue = "";
  asking.showModal();
  return new Promise((resolve) => {
    asking.addEventListener("close", () => resolve(asking.returnValue === "yes"), { once: true });
  });
}
