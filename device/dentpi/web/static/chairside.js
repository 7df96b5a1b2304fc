import { call } from "./api.js";
import { byId, chip, fill, html, note, notify, table } from "./dom.js";
import "./photo_pane.js";
import "./probe_pane.js";
import { askForCode, enter, resume, resumeAfterReload } from "./resuming.js";
import { asCode } from "./scanning.js";
import "./setup_view.js";
import "./summary_view.js";
import { busyWith, refresh, state, update, watch } from "./state.js";

const POLL_MS = 700;
const STATES = { open: ["info", "open"], pending: ["warn", "to send"], sent: ["good", "at the hub"] };
const tabs = [...document.querySelectorAll("nav [data-view]")];

byId("begin").addEventListener("submit", busyWith("beginning", async () => {
  const patient = asCode(byId("code").value);
  const open = (await call("GET", "/api/exams?state=open"))
    .find((entry) => entry.patient === patient && entry.simulated === state.status.simulated);
  if (open) await resume(open.id, patient);
  else await enter(await call("POST", "/api/exams", { patient, dentition: byId("dentition").value || null }));
  byId("begin").reset();
  if (open) notify("The open exam with this code is resumed.");
}));
byId("finish").addEventListener("click", busyWith("finishing", async () => {
  await state.saving;
  const sealed = await call("POST", `/api/exams/${state.exam.id}/finish`);
  await enter(null);
  notify(`The exam of ${sealed.patient} is saved.`);
}));
for (const tab of tabs) tab.addEventListener("click", () => update({ view: tab.dataset.view }));

watch(({ view, exam }) => [view, exam?.id], ({ view, exam }) => {
  const isExamView = (name) => name === "probe" || name === "photo";
  for (const tab of tabs) {
    tab.setAttribute("aria-pressed", tab.dataset.view === view);
    tab.hidden = tab.dataset.view !== "setup" && (tab.dataset.view === "start") === Boolean(exam);
  }
  byId("start").hidden = view !== "start";
  byId("setup").hidden = view !== "setup";
  byId("summary").hidden = view !== "summary";
  byId("exam").hidden = !isExamView(view);
  byId("exam").dataset.view = view;
  byId("patient").textContent = exam?.patient ?? "";
  byId("finish").hidden = !exam;
  byId("sign-out").hidden = Boolean(exam);
  if (view === "start") byId("code").focus();
});

watch(({ status }) => [status.pending, status.hub], ({ status: { pending, hub } }) => {
  const [tone, text] = !hub ? ["none", "No hub"] : pending ? ["warn", `${pending} to send`] : ["good", "All sent"];
  Object.assign(byId("sync"), { className: `chip ${tone}`, textContent: text });
});

function alertsOf({ status, offline, view }) {
  if (offline) return [["bad", "The station does not answer. Everything that it showed as stored is safe."]];
  if (view !== "start") return [];
  const refusals = Object.entries(status.hub?.refused ?? {});
  return [
    status.disk_problem && ["bad", status.disk_problem],
    status.damaged.length && ["bad", `Damaged exams set aside: ${status.damaged.length}. Run "dentpi exams" to see why, and check the disk.`],
    refusals.length && ["bad", `Exams that the hub refused: ${refusals.length}. ${refusals[0][1]}`],
    status.hub?.problem && ["warn", `Exams wait on this station. ${status.hub.problem}`],
    !status.probe.connected && ["warn", status.probe.problem?.advice],
    status.camera.problem && ["warn", status.camera.problem],
    ...(status.hub?.model_problems ?? []).map((problem) => ["warn", `A model from the hub is not in use. ${problem}`]),
    status.camera.drift && ["warn", status.camera.drift],
  ].filter(Boolean);
}

watch(alertsOf, () => fill(byId("alerts"), alertsOf(state).map(([tone, text]) => note(tone, text))));

function recentRow(entry) {
  const resumeButton = html("button", { "aria-label": `Resume ${entry.patient}`, click: () => askForCode(entry.id) }, "Resume");
  const [tone, text] = entry.state === "pending" && !state.status.hub ? ["none", "saved"] : STATES[entry.state];
  return [
    [html("span", { class: "code" }, entry.patient), " ", entry.simulated && !state.status.simulated && chip("warn", "simulated"),
      entry.incomplete && chip("warn", "incomplete")],
    entry.photos,
    entry.readings,
    entry.state === "open" ? resumeButton : chip(tone, text),
    html("a", { href: `/api/exams/${entry.id}/report.pdf?numbering=${state.numbering}`, target: "_blank", "aria-label": `Report of ${entry.patient} as PDF` }, "PDF"),
  ];
}

watch(({ view, status }) => [view, status.open, status.pending, status.sent], async ({ view }) => {
  if (view !== "start") return;
  const [open, newest] = await Promise.all(["state=open", "limit=6"].map((query) => call("GET", `/api/exams?${query}`)));
  const entries = [...open, ...newest.filter((entry) => entry.state !== "open")];
  fill(byId("recent"), entries.length
    ? table(["Patient", "Photos", "Spots", "State", "Report"], entries.map(recentRow))
    : html("p", { class: "muted" }, "None yet."));
});

await resumeAfterReload();
for (;;) {
  await new Promise((done) => setTimeout(done, POLL_MS));
  await refresh();
}
