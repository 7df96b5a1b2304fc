import { readingDetails, readingSpectrum, readingVerdict } from "./captures.js";
import { byId, fill, html } from "./dom.js";
import { advance, keepGuideIn, stopProbe } from "./guide.js";
import { meter, plotSize } from "./live.js";
import { SURFACES, readingsOf, surfacesOf, toothName } from "./marks.js";
import { mark, measure, readingAtSpot, select, skip, undo, wantsBaseline } from "./round.js";
import { SCANNER_GAP_MS } from "./scanning.js";
import { change, command, state, watch } from "./state.js";
import { drawChart, legend } from "./tooth_chart.js";

const LABELS = { sound: "Sound", stained: "Stained", carious: "Carious" };

const spotName = ({ tooth, surface }) => `Tooth ${toothName(tooth)}, ${SURFACES[surface]}`;
/** The reading just taken stays in view while the chart moves on. */
const shownReading = (now) => readingsOf(now.exam).find((reading) => reading.id === now.last) ?? readingAtSpot(now);

function choose(tooth, surface = readingsOf(state.exam).findLast((reading) => reading.tooth === tooth)?.surface) {
  if (state.reading) return;
  select(tooth, surface);
  state.chosen = true;
}

const labelling = (label) => command(() => {
  const { id } = shownReading(state);
  return change("POST", `captures/${id}/label`, { label: state.exam.labels[id] === label ? null : label });
});

function result({ exam, tooth, reading: busy, lifting, last }, reading) {
  const level = html("div", { id: "meter" }, (lifting || (last && !busy)) && meter());
  if (!reading && busy) return [html("p", { id: "doing", class: "verdict info" }, "touch the tooth"), level];
  if (reading) {
    return [html("p", { class: "muted" }, spotName(reading)), readingVerdict(reading), level, !lifting && readingDetails(reading)];
  }
  if (exam.marks[tooth]) return [html("p", { class: "verdict none" }, exam.marks[tooth]), html("p", { class: "muted" }, "This tooth gets no verdict.")];
  return [
    html("p", { class: "verdict info" }, "clean and dry"),
    html("p", { class: "muted" }, wantsBaseline()
      ? "Choose enamel that you know is sound. Press the pedal or Sound spot, then touch it."
      : "Plaque and saliva spoil a reading. Then press the pedal or Measure, and touch the spot."),
  ];
}

function drawSpot({ exam, tooth, surface, reading: busy, lifting, ended }) {
  if (!exam) return;
  drawChart(byId("chart"), exam, tooth, (chosen) => choose(chosen));
  byId("spot").textContent = lifting ? "Lift the probe" : ended ? "That was the last tooth" : spotName(state);
  surfacesOf(tooth).forEach((code, at) => {
    const button = byId("surfaces").children[at];
    Object.assign(button, { textContent: code, title: SURFACES[code], disabled: busy });
    button.setAttribute("aria-pressed", code === surface);
  });
  byId("mark").value = exam.marks[tooth] ?? "";
  const reading = busy && !lifting ? undefined : shownReading(state);
  fill(byId("spectrum"), readingSpectrum(exam, reading, plotSize()));
  fill(byId("result"), result(state, reading));
  for (const button of byId("labels").children) {
    button.disabled = !reading?.finding.usable;
    button.setAttribute("aria-pressed", Boolean(reading) && exam.labels[reading.id] === button.value);
  }
}

const isGuiding = ({ status: { probe }, reading, advancing }) => (!probe.ready || advancing) && !reading;

function drawControls({ status: { probe }, reading }) {
  const hadFocus = [byId("measure"), byId("stop-reading")].includes(document.activeElement);
  byId("probe-guide").hidden = !isGuiding(state);
  byId("probe-desk").hidden = isGuiding(state);
  byId("measure").hidden = reading;
  byId("stop-reading").hidden = !reading;
  for (const id of ["undo", "skip", "mark"]) byId(id).disabled = reading;
  if (hadFocus) byId(reading ? "stop-reading" : "measure").focus();
  byId("measure").textContent = wantsBaseline() ? `Sound spot: ${probe.baseline_spots_wanted} to go` : "Measure";
}

function nextSurface() {
  const surfaces = surfacesOf(state.tooth);
  select(state.tooth, surfaces[(surfaces.indexOf(state.surface) + 1) % surfaces.length]);
}

const toggling = (kind) => () => mark(state.exam.marks[state.tooth] === kind ? null : kind);
const KEYS = {
  " ": () => (isGuiding(state) ? advance() : measure()),
  ArrowRight: skip, ArrowLeft: undo, s: nextSurface, x: toggling("missing"), f: toggling("filled"), c: toggling("crowned"),
};
let tabbing = false; // someone who moves by Tab expects Space to press the button in focus
let lastKey;

addEventListener("pointerdown", () => (tabbing = false));
addEventListener("keydown", (event) => {
  if (event.defaultPrevented) return (lastKey = event); // part of a scanned code
  if (event.key === "Tab") tabbing = true;
  const isTyping = event.target.matches("input, textarea") || (tabbing && event.target.matches("select"));
  if (!byId("probe").offsetParent || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && (state.reading || state.advancing)) return stopProbe();
  const isLetter = /^\S$/.test(event.key), hurried = event.timeStamp - lastKey?.timeStamp < SCANNER_GAP_MS;
  const action = KEYS[isLetter ? event.key.toLowerCase() : event.key];
  if (event.key !== "Shift") lastKey = event;
  if (!action || (event.key === " " && tabbing && event.target.matches("button, summary"))) return;
  event.preventDefault();
  if (!tabbing) document.activeElement.blur(); // or the key's release would press it
  const run = () => !(state.reading || state.marking || state.undoing || event.repeat) && action();
  if (!isLetter) run();
  else if (!hurried) setTimeout(() => lastKey === event && run(), SCANNER_GAP_MS);
});

fill(byId("legend"), legend());
fill(byId("surfaces"), surfacesOf(11).map(() => html("button", { click: (event) => choose(state.tooth, event.target.textContent) })));
fill(byId("labels"), Object.entries(LABELS).map(([label, name]) => html("button", { value: label, click: labelling(label) }, name)));
byId("measure").addEventListener("click", measure);
byId("stop-reading").addEventListener("click", stopProbe);
byId("skip").addEventListener("click", skip);
byId("undo").addEventListener("click", undo);
byId("mark").addEventListener("change", (event) => mark(event.target.value || null));
keepGuideIn(byId("probe-guide"));

watch(({ status: { probe }, reading, advancing }) => [probe.ready, probe.baseline_spots_wanted, reading, advancing], drawControls);
watch((now) => [
  now.exam?.id, now.exam?.captures.length, now.exam?.labels, now.exam?.marks,
  now.tooth, now.surface, now.last, now.ended, now.reading, now.lifting, now.marking, now.numbering,
], drawSpot);
new ResizeObserver(() => state.reading || drawSpot(state)).observe(byId("spectrum"));
