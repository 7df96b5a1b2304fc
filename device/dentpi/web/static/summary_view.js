// The exam so far, the operator's own findings beside the machine's, and what changed since earlier visits.
import { call, reporting } from "./api.js";
import { byId, chip, facts, fill, html, note, table } from "./dom.js";
import { GUM_TONES, MARKS, gumGradeOfTooth, markOfSpot, photosOf, readingsOf, toothName } from "./marks.js";
import { change, state, update, watch } from "./state.js";

const FRONT_TEETH = [13, 12, 11, 21, 22, 23, 43, 42, 41, 31, 32, 33];

const markChip = (mark) => chip(mark.tone, `${mark.sign} ${mark.name}`);
const spotName = ({ tooth, surface }) => `${toothName(tooth)}\u00a0${surface}`;
const day = (utc) => new Date(utc).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

function spotsOf(exam) {
  const spots = new Map(readingsOf(exam).map(({ tooth, surface }) => [`${tooth}${surface}`, { tooth, surface }]));
  return [...spots].sort().map(([, spot]) => ({ ...spot, mark: markOfSpot(exam, spot.tooth, spot.surface) }));
}

function totals(exam) {
  const spots = spotsOf(exam);
  const own = readingsOf(exam).filter((reading) => exam.labels[reading.id]);
  return facts([
    ["Captures", `spots: ${spots.length}, photos: ${photosOf(exam).length}`],
    ...Object.values(MARKS).map((mark) => [markChip(mark), spots.filter((spot) => spot.mark === mark).map(spotName).join(", ")]),
    ["No verdict", Object.entries(exam.marks).map(([tooth, mark]) => `${toothName(tooth)}\u00a0${mark}`).join(", ")],
    ["Your findings", own.map((reading) => `${spotName(reading)} ${exam.labels[reading.id]} (probe: ${reading.finding.summary})`).join(", ")],
  ]);
}

function gumRow(exam, tooth) {
  const grade = gumGradeOfTooth(exam, tooth);
  const own = html("select", {
    "aria-label": `Your finding for the gum at tooth ${toothName(tooth)}`,
    change: reporting(() => change("PUT", `teeth/${tooth}/gum`, { grade: own.value || null })),
  }, ["", ...Object.keys(GUM_TONES)].map((value) => html("option", { value }, value || "not given")));
  own.value = exam.own_gums[tooth] ?? "";
  return [toothName(tooth), grade ? chip(GUM_TONES[grade], grade) : chip("none", "not judged"), own];
}

async function drawVisits({ view, exam }) {
  if (!exam) return [byId("visits"), byId("change"), byId("totals"), byId("own-gums")].forEach((element) => fill(element));
  if (view !== "summary") return;
  byId("report").href = `/api/exams/${exam.id}/report.pdf?numbering=${state.numbering}`;
  byId("note").value = exam.note;
  fill(byId("totals"), totals(exam));
  fill(byId("own-gums"), html("details", {}, html("summary", {}, "Gums: your finding beside the photo's"),
    table(["Tooth", "From the photo", "Yours"], FRONT_TEETH.map((tooth) => gumRow(exam, tooth)))));
  const earlier = await call("GET", `/api/exams/${exam.id}/earlier`);
  const since = earlier.find(({ id }) => id === state.since) ?? earlier[0];
  if (state.exam?.id !== exam.id) return;
  fill(byId("visits"), since
    ? html("div", { class: "choices visits" }, earlier.map(({ id, opened }) =>
      html("button", { "aria-pressed": id === since.id, click: () => update({ since: id }) }, day(opened))))
    : html("p", { class: "muted" }, "This station holds no earlier visit with this code."));
  const before = since && (await call("GET", `/api/exams/${since.id}`));
  if (state.exam?.id === exam.id) fill(byId("change"), before && changes(exam, before));
}

function changes(exam, before) {
  const paired = spotsOf(exam).map((spot) => ({ ...spot, was: markOfSpot(before, spot.tooth, spot.surface) })).filter(({ was }) => was);
  const differing = paired.filter(({ mark, was }) => mark !== was);
  const inBoth = (light) => [exam, before].every((visit) => photosOf(visit).some(({ finding, files }) => finding.light === light && files.mouth));
  const pictures = ["white", "fluorescence"].filter(inBoth).map((light) => {
    const url = `/api/exams/${exam.id}/change.png?since=${before.id}&light=${light}&after=${photosOf(exam).at(-1).id}`;
    return html("a", { href: url, target: "_blank" }, html("img", { class: "overlay", src: url, alt: `White spots since then, in ${light} light` }));
  });
  return [
    before.incomplete && note("warn", "That visit was left incomplete."),
    differing.length > 0 && table(["Spot", "Then", "Now"], differing.map((spot) => [spotName(spot), markChip(spot.was), markChip(spot.mark)])),
    html("p", { class: "muted" }, `Spots read at both visits: ${paired.length}. With another result: ${differing.length}.`),
    pictures.length ? pictures : html("p", { class: "muted" }, "White spots are compared once both visits have a photo in the same light."),
    html("a", { href: `/api/exams/${before.id}/report.pdf?numbering=${state.numbering}`, target: "_blank" }, "That visit's report"),
  ];
}

const saveNote = reporting(() => change("PUT", "note", { note: byId("note").value }));
byId("note").addEventListener("change", () => (state.saving = saveNote()));
watch(({ view, exam, since }) => [view, exam?.id, since], drawVisits);
