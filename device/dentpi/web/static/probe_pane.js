import { call } from "./api.js";
import { readingDetails, readingSpectrum, readingVerdict } from "./captures.js";
import { byId, fill, html } from "./dom.js";
import { keepGuideIn, stopProbe } from "./guide.js";
import { SURFACES, readingsOf } from "./marks.js";
import { spectrum } from "./spectrum.js";
import { busyWith, command, reloadExam, state, update, watch } from "./state.js";
import { drawChart, legend } from "./tooth_chart.js";

const LIVE_MS = 100;
const LABELS = { sound: "Sound", stained: "Stained", carious: "Carious" };

const plotSize = () => ({ width: byId("spectrum").clientWidth || 300, height: byId("spectrum").clientHeight || 150 });
const surfacesOf = (tooth) => ["M", tooth % 10 <= 3 ? "I" : "O", "D", "B", "L"];
const shownReading = ({ exam, tooth, surface }) =>
  readingsOf(exam).findLast((reading) => reading.tooth === tooth && reading.surface === surface);

function selectTooth(tooth) {
  if (state.reading) return;
  const probed = readingsOf(state.exam).findLast((reading) => reading.tooth === tooth)?.surface;
  update({ tooth, surface: probed ?? (surfacesOf(tooth).includes(state.surface) ? state.surface : "B") });
}

async function showLive() {
  let before;
  while (state.reading) {
    const live = await call("GET", "/api/probe/live").catch(() => null);
    if (state.reading && live && before !== undefined && live.sequence !== before) {
      fill(byId("spectrum"), spectrum(live, plotSize()));
      fill(byId("result"), html("p", { class: "verdict info" }, live.contact ? "hold still" : "touch the tooth"));
    }
    before = live?.sequence ?? null; // the first answer may be the last reading's scan
    await new Promise((done) => setTimeout(done, LIVE_MS));
  }
}

const measuring = (kind) => busyWith("reading", async () => {
  const { exam, tooth, surface } = state;
  showLive();
  await call("POST", `/api/exams/${exam.id}/${kind}`, { tooth, surface });
  await reloadExam(exam.id);
});

const labelling = (label) => command(async () => {
  const { exam } = state, reading = shownReading(state);
  const body = { label: exam.labels[reading.id] === label ? null : label };
  await call("POST", `/api/exams/${exam.id}/captures/${reading.id}/label`, body);
  await reloadExam(exam.id);
});

function drawSpot({ exam, tooth, surface, reading: busy }) {
  if (!exam) return;
  drawChart(byId("chart"), exam, tooth, selectTooth);
  byId("spot").textContent = `Tooth ${tooth}, ${SURFACES[surface]}`;
  surfacesOf(tooth).forEach((code, at) => {
    const button = byId("surfaces").children[at];
    Object.assign(button, { textContent: code, title: SURFACES[code], disabled: busy });
    button.setAttribute("aria-pressed", code === surface);
  });
  const reading = busy ? undefined : shownReading(state);
  fill(byId("spectrum"), readingSpectrum(exam, reading, plotSize()));
  if (busy) fill(byId("result"), html("p", { class: "verdict info" }, "touch the tooth"));
  else if (reading) fill(byId("result"), readingVerdict(reading), readingDetails(reading));
  else fill(byId("result"), html("p", { class: "muted" }, "Clean and dry the spot, press Measure, then touch it with the probe."));
  for (const button of byId("labels").children) {
    button.disabled = !reading?.finding.usable;
    button.setAttribute("aria-pressed", Boolean(reading) && exam.labels[reading.id] === button.value);
  }
}

function drawControls({ status: { probe }, reading, advancing }) {
  const guiding = (!probe.ready || advancing) && !reading;
  const hadFocus = [byId("measure"), byId("stop-reading")].includes(document.activeElement);
  byId("probe-guide").hidden = !guiding;
  byId("probe-desk").hidden = guiding;
  byId("measure").hidden = reading;
  byId("stop-reading").hidden = !reading;
  if (hadFocus) byId(reading ? "stop-reading" : "measure").focus();
  const wanted = probe.baseline_spots_wanted;
  Object.assign(byId("baseline"), {
    disabled: reading,
    className: wanted ? "primary" : "",
    textContent: wanted ? `Sound spot: ${wanted} to go` : `Baseline (${probe.baseline_spots} taken)`,
  });
  byId("measure").className = wanted ? "" : "primary";
}

fill(byId("legend"), legend());
fill(byId("surfaces"), surfacesOf(11).map(() => html("button", { click: (event) => update({ surface: event.target.textContent }) })));
fill(byId("labels"), Object.entries(LABELS).map(([label, name]) => html("button", { value: label, click: labelling(label) }, name)));
byId("measure").addEventListener("click", measuring("probe"));
byId("baseline").addEventListener("click", measuring("baseline"));
byId("stop-reading").addEventListener("click", stopProbe);
keepGuideIn(byId("probe-guide"));

watch(({ exam }) => exam?.id ?? null, ({ exam }) => Object.assign(state, { tooth: exam?.dentition === "primary" ? 51 : 11, surface: "B" }));
watch(({ status: { probe }, reading, advancing }) => [probe.ready, probe.baseline_spots, probe.baseline_spots_wanted, reading, advancing], drawControls);
watch(({ exam, tooth, surface, reading }) => [exam?.id, exam?.captures.length, exam?.labels, tooth, surface, reading], drawSpot);
new ResizeObserver(() => state.reading || drawSpot(state)).observe(byId("spectrum"));
