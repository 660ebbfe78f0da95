// @ts-check
// Calls to erc tag.

// The secret comes in the link. It is remembered for a later visit without it.
export const secret = location.hash.slice(1) || localStorage.getItem("secret") || "";
localStorage.setItem("secret", secret);
addEventListener("hashchange", () => location.reload());

/** A Refusal is the failure of a call that would fail again. */
export class Refusal extends Error {}

/** A NeedsOptions is the refusal of an import that other reading options may allow. */
export class NeedsOptions extends Refusal {}

/**
 * Returns the response, or throws with the server's message.
 * @param {string} path
 * @param {object} body
 */
export async function send(path, body) {
  let response;
  try {
    response = await fetch(`api/${path}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${secret}` },
      body: body instanceof FormData ? body : JSON.stringify(body),
    });
  } catch {
    throw new Error("erc tag is not answering: start it again on this project");
  }
  if (response.ok) return response;

  const message = (await response.text()).trim();
  // A 401 may mean that another project has this port for now.
  if (response.status >= 500 || response.status === 401) throw new Error(message);
  if (response.status === 422) throw new NeedsOptions(message);
  throw new Refusal(message);
}

/**
 * Is send for a call that answers in JSON.
 * @param {string} path
 * @param {object} body
 */
export async function call(path, body = {}) {
  const response = await send(path, body);
  return response.json();
}

/**
 * Writes an error as a sentence. A file's name or "erc" at its start keeps its small letter.
 * @param {unknown} error
 */
export function asSentence(error) {
  const message = error instanceof Error ? error.message : String(error);
  const startsWithWord = /^\w+ /.test(message) && !message.startsWith("erc ");
  if (!startsWithWord) return `${message}.`;
  return `${message[0].toUpperCase()}${message.slice(1)}.`;
}
