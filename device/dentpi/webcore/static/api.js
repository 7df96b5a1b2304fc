import { notify } from "./dom.js";

const send = (method, path, body, headers) =>
  fetch(path, body instanceof Blob
    ? { method, headers, body }
    : { method, headers: { "Content-Type": "application/json", ...headers }, body: body && JSON.stringify(body) });

/** A POST whose answer is lost is sent once more, under the same key. */
export async function call(method, path, body) {
  const headers = method === "POST" ? { "Idempotency-Key": crypto.randomUUID() } : {};
  const answer = await send(method, path, body, headers)
    .catch(() => send(method, path, body, headers))
    .catch(() => Promise.reject(new Error("No answer: check that dentpi is running")));
  if (answer.status === 401 && path !== "/sign-in") location.assign("/sign-in");
  const content = await answer.json().catch(() => null);
  if (!answer.ok) throw new Error(content?.detail ?? "dentpi failed: look at its log");
  return content;
}

/** An event handler that shows its failure to the user. */
export const reporting = (action) => async (event) => {
  event?.preventDefault();
  notify("");
  try {
    await action(event);
  } catch (error) {
    notify(error.message, "bad");
  }
};
