// What the page knows. Views redraw from it, and only when their part has changed.
import { call, reporting } from "./api.js";

export const state = { view: "start", status: null, exam: null, offline: false, numbering: document.body.dataset.numbering, reading: false, photographing: false, advancing: false };

const watchers = [];

export function watch(select, draw) {
  watchers.push({ select, draw, seen: undefined });
}

export function update(changes) {
  Object.assign(state, changes);
  if (!state.status) return;
  for (const watcher of watchers) {
    const now = JSON.stringify(watcher.select(state));
    if (now === watcher.seen) continue;
    watcher.seen = now;
    watcher.draw(state);
  }
}

let asked = 0, shown = 0;

/** Answers can overtake each other; an older one is dropped. */
export async function refresh() {
  const turn = ++asked, id = state.exam?.id;
  const status = await call("GET", "/api/status").catch(() => null);
  if (turn < shown || id !== state.exam?.id) return;
  shown = turn;
  update(status ? { status, offline: false } : { offline: true });
}

let reloads = 0;

export async function reloadExam(id) {
  const turn = ++reloads, exam = await call("GET", `/api/exams/${id}`);
  if (state.exam?.id === id && turn === reloads) update({ exam });
}

/** Send a command about the open exam, and show the exam as it is afterwards. */
export async function change(method, path, body) {
  const { id } = state.exam;
  const answer = await call(method, `/api/exams/${id}/${path}`, body);
  await reloadExam(id);
  return answer;
}

/** A handler that holds `state[flag]` while it runs, and ignores a second press. */
export const busyWith = (flag, action) => reporting(async () => {
  if (state[flag]) return;
  update({ [flag]: true });
  try {
    await action();
  } finally {
    await refresh();
    update({ [flag]: false });
  }
});

export const command = (action) => reporting(() => action().finally(refresh));
