// @ts-check
// Making and finding elements.

/** @param {string} id */
export const $ = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * Strings among the children stay text.
 * @param {string} kind a tag's name, and then classes after dots
 * @param {Record<string, string | number | undefined>} attributes
 * @param {...(Node | string)} children
 */
export function el(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) made.setAttribute(name, String(value));
  }
  made.append(...children);
  return made;
}

/**
 * Leaves the children that would not change, so that a selection or a click survives a refresh.
 * @param {string} id
 * @param {...Node} children
 */
export function fill(id, ...children) {
  const old = [...$(id).childNodes];
  children.forEach((child, i) => {
    if (!old[i]) $(id).append(child);
    else if (!old[i].isEqualNode(child)) old[i].replaceWith(child);
  });
  for (const extra of old.slice(children.length)) extra.remove();
}

/**
 * Leaves what would not change, since any change costs a layout.
 * @param {string} id
 * @param {Partial<HTMLInputElement>} properties
 */
export function set(id, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (Reflect.get($(id), name) !== value) Reflect.set($(id), name, value);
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
/** @param {number} share */
export const percent = (share) => `${Math.min(Math.round(100 * share), share < 1 ? 99 : 100)}%`;
/** @param {number} n @param {string} thing */
export const count = (n, thing) => `${number(n)} ${thing}${n === 1 ? "" : "s"}`;

let fading = 0;

/**
 * A brief notice fades. The others stay until the next action.
 * @param {string} text
 * @param {"" | "brief" | "bad"} kind
 */
export function tell(text, kind = "") {
  set("notice", { textContent: text, hidden: !text, className: `notice ${kind}` });
  clearTimeout(fading);
  if (kind === "brief") fading = setTimeout(() => tell(""), 2500);
}

/**
 * @param {string} question
 * @param {string} yes
 * @returns {Promise<boolean>}
 */
export function ask(question, yes) {
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("#asking"));
  [$("question").textContent, $("yes").textContent, dialog.returnValue] = [question, yes, ""];
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}
