// Entering an exam, and leaving it whenever the page cannot know who is in the chair.
import { call, reporting } from "./api.js";
import { byId, notify } from "./dom.js";
import { refresh, state, update, watch } from "./state.js";

const LOCK_MS = 60_000 * Number(document.body.dataset.lockMinutes);
const dialog = byId("confirm");
let asked, activeAt = Date.now();

function remember() {
  if (Date.now() - activeAt > LOCK_MS) lock(); // a tablet's timers stop while it sleeps
  activeAt = Date.now();
  if (state.exam) sessionStorage.setItem("exam", JSON.stringify({ id: state.exam.id, patient: state.exam.patient, activeAt }));
  else sessionStorage.removeItem("exam");
}

export async function enter(exam) {
  activeAt = Date.now();
  byId("note").blur(); // saves what was being typed, while the exam is still its own
  if (state.reading) call("POST", "/api/probe/cancel").catch(() => {}); // the next tooth may be someone else's
  update({ exam, view: exam ? "probe" : "start" });
  remember();
  if (exam) document.activeElement.blur();
  await refresh(); // a new patient may need a fresh sleeve
}

export const resume = async (id, patient) => enter(await call("POST", `/api/exams/${id}/resume`, { patient }));

export async function resumeAfterReload() {
  const before = JSON.parse(sessionStorage.getItem("exam"));
  if (before && Date.now() - before.activeAt < LOCK_MS) await resume(before.id, before.patient).catch(() => enter(null));
  else await enter(null);
}

export function askForCode(id) {
  asked = id;
  byId("confirm-form").reset();
  byId("confirm-problem").hidden = true;
  dialog.showModal();
}

function lock() {
  if (!state.exam) return;
  const { id } = state.exam;
  enter(null);
  askForCode(id);
}

const closing = (action) => reporting(async () => {
  try {
    await action();
    dialog.close();
  } catch (error) {
    Object.assign(byId("confirm-problem"), { hidden: false, textContent: error.message });
    byId("confirm-code").select();
  }
});

byId("confirm-form").addEventListener("submit", closing(() => resume(asked, byId("confirm-code").value)));
byId("seal").addEventListener("click", closing(async () => {
  await call("POST", `/api/exams/${asked}/finish`, { incomplete: true });
  await refresh();
  notify("The exam is saved as incomplete.");
}));
byId("dismiss").addEventListener("click", () => dialog.close());
for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, remember, true);
setInterval(() => Date.now() - activeAt > LOCK_MS && lock(), 500);
watch(({ offline }) => offline, ({ offline }) => offline && lock());
