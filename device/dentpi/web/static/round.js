// Going round the mouth: measure, skip, mark and undo, by pedal, key or touch.
import { call } from "./api.js";
import { notify } from "./dom.js";
import { showLive } from "./live.js";
import { MARKS, markOf, readingsOf, surfacesOf } from "./marks.js";
import { busyWith, change, state, update, watch } from "./state.js";
import { announce } from "./tones.js";
import { archesOf } from "./tooth_chart.js";

const FRONT_SOUND_SPOTS = { permanent: [11, 21, 41], primary: [51, 61, 81] };
let done = []; // what can be undone, last at the end

const isWisdomTooth = (tooth) => tooth % 10 === 8;
export const wantsBaseline = () => state.status.probe.baseline_spots_wanted > 0;
const soundSpots = () => FRONT_SOUND_SPOTS[state.exam.dentition === "primary" ? "primary" : "permanent"];

/** Clockwise as the operator sees it: along the upper arch, and back along the lower. */
function route() {
  const arches = archesOf(state.exam);
  return arches.flatMap((teeth, row) => (row < arches.length / 2 ? teeth : teeth.toReversed()));
}

function firstUnread() {
  const read = readingsOf(state.exam).filter((reading) => !reading.baseline).map((reading) => reading.tooth);
  const teeth = route().filter((tooth) => !isWisdomTooth(tooth) && !state.exam.marks[tooth]);
  return teeth.find((tooth) => !read.includes(tooth)) ?? teeth[0] ?? route()[0];
}

export function select(tooth, surface = state.surface, changes = {}) {
  const offered = surfacesOf(tooth);
  const fitting = offered.includes(surface) ? surface : "IO".includes(surface) ? offered[1] : "B";
  update({ tooth, surface: fitting, last: null, ended: false, ...changes });
}

/** Wisdom teeth are read only when chosen on the chart. */
function goOn(last = null) {
  const teeth = route();
  const next = teeth.slice(teeth.indexOf(state.tooth) + 1).find((tooth) => !isWisdomTooth(tooth) && !state.exam.marks[tooth]);
  select(next ?? state.tooth, state.surface, { last, ended: !next });
}

export const readingAtSpot = ({ exam, tooth, surface }) =>
  readingsOf(exam).findLast((reading) => reading.tooth === tooth && reading.surface === surface);

/** A failure must be heard, or the operator goes on to the next tooth while the chart stays. */
export const measure = busyWith("reading", () => {
  const { id } = state.exam, isLeft = () => state.exam?.id !== id;
  return readSpot(isLeft).catch((error) => {
    if (isLeft()) return;
    announce("none");
    throw error;
  });
});

async function readSpot(isLeft) {
  const { tooth, surface } = state, baseline = wantsBaseline();
  showLive();
  const reading = await change("POST", baseline ? "baseline" : "probe", { tooth, surface });
  if (isLeft()) return;
  done.push({ tooth, surface, capture: reading.id });
  announce(markOf(reading).tone);
  update({ last: reading.id });
  if (markOf(reading) === MARKS.unjudged) return; // the same spot is tried again
  const wasLastSoundSpot = baseline && (await call("GET", "/api/status")).probe.baseline_spots_wanted === 0;
  try {
    update({ lifting: true });
    while (!isLeft() && !(await call("POST", "/api/probe/lift-off")).lifted) announce("none");
  } finally {
    state.lifting = false;
  }
  if (isLeft()) return;
  const nextSoundSpot = baseline && soundSpots()[soundSpots().indexOf(tooth) + 1];
  if (wasLastSoundSpot || nextSoundSpot) select(wasLastSoundSpot ? firstUnread() : nextSoundSpot, surface, { last: reading.id });
  else goOn(reading.id);
}

export function skip() {
  done.push({ tooth: state.tooth, surface: state.surface });
  announce("info");
  goOn();
}

export const mark = (kind) => busyWith("marking", async () => {
  const { tooth, surface, exam } = state, before = exam.marks[tooth] ?? null;
  await change("PUT", `teeth/${tooth}/mark`, { mark: kind });
  done.push({ tooth, surface, markBefore: before });
  announce("info");
  if (kind) goOn();
})();

/** The last thing done; but a spot that was chosen on the chart loses its own reading. */
export const undo = busyWith("undoing", async () => {
  const reading = state.chosen ? readingAtSpot(state) : done.length ? undefined : readingsOf(state.exam).at(-1);
  const step = reading ? { ...reading, capture: reading.id } : done.at(-1);
  if (!step) return notify("There is nothing to undo.");
  if (step.capture) await change("DELETE", `captures/${step.capture}`);
  if ("markBefore" in step) await change("PUT", `teeth/${step.tooth}/mark`, { mark: step.markBefore });
  done = done.filter((other) => other !== step && !(step.capture && other.capture === step.capture));
  announce("info");
  select(step.tooth, step.surface);
});

watch(({ tooth, surface, last }) => [tooth, surface, last], () => (state.chosen = false));
watch(({ exam }) => exam?.id ?? null, ({ exam }) => {
  done = [];
  Object.assign(state, { surface: "B", last: null, ended: false, tooth: exam && (wantsBaseline() ? soundSpots()[0] : firstUnread()) });
});
