// @ts-check
// Calls to erc tag.

export const secret = location.hash.slice(1) || localStorage.getItem("secret") || "";
localStorage.setItem("secret", secret);
addEventListener("hashchange", () => location.reload());

/** A Refusal is a call that would fail again. */
export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {object} body
 */
export async function send(path, body) {
  const response = await fetch(`api/${path}`, {
    method: "POST", headers: { Authorization: `Bearer ${secret}` }, body: body instanceof FormData ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("erc tag is not answering: start it again on this project");
  });
  if (response.ok) return response;
  const reason = (await response.text()).trim();
  throw response.status >= 500 || response.status === 401 ? new Error(reason) : new Refusal(reason);
}

/**
 * @param {string} path
 * @param {object} body
 */
export const call = async (path, body = {}) => (await send(path, body)).json();

/** @param {unknown} error */
export function reason(error) {
  return `${error instanceof Error ? error.message : error}.`.replace(/^(?!erc )(?=\w+ )./, (first) => first.toUpperCase());
}
