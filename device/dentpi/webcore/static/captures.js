// A photo and a probe reading, as station and hub both show them.
import { chip, facts, html, note, percent } from "./dom.js";
import { GUM_TONES, MARKS, markOf, readingsOf, toothName } from "./marks.js";
import { spectrum } from "./spectrum.js";

export const fileUrl = (exam, file) => `/api/exams/${exam.id}/files/${file.name}`;

const restsOn = (basis) => `${basis.name} (${basis.evidence}, ${basis.sha256.slice(0, 8)})`;

export function photoPicture(exam, { files }) {
  if (!files.overlay) return note("none", "No mouth was found, so no picture was kept.");
  const url = fileUrl(exam, files.overlay);
  return html("a", { href: url, target: "_blank" },
    html("img", { class: "overlay", src: url, alt: "The mouth, with teeth, gum grades and white spots marked" }));
}

/** Teeth by result. Each numbered tooth appears once for its gum, and once for its enamel. */
function teethByResult({ teeth, light }) {
  const numbered = teeth.filter((tooth) => tooth.fdi !== null).sort((one, other) => one.fdi - other.fdi);
  const those = (test, name = (tooth) => toothName(tooth.fdi)) => numbered.filter(test).map(name).join(", ");
  const withDoubt = ({ fdi, gum }) => (gum.uncertain ? `${toothName(fdi)}\u00a0(uncertain)` : toothName(fdi));
  const withArea = ({ fdi, lesion }) => `${toothName(fdi)}\u00a0(${percent(lesion.area_fraction)})`;
  const gums = [
    ...["severe", "mild", "healthy"].map((grade) => [chip(GUM_TONES[grade], grade), those(({ gum }) => gum.grade === grade, withDoubt)]),
    [chip("none", "cannot judge"), those(({ gum }) => !gum.grade)],
  ];
  const enamel = [
    [chip("warn", "marked"), those(({ lesion }) => lesion.area_fraction > 0, withArea)],
    [chip("good", "none seen"), those(({ lesion }) => lesion.area_fraction === 0)],
    [chip("none", "cannot judge"), those(({ lesion }) => lesion.area_fraction === null)],
  ];
  const unnumbered = teeth.length - numbered.length;
  return [
    numbered.length > 0 && (light === "white"
      ? [html("h2", {}, "Gums"), facts(gums), html("h2", {}, "White spots"), facts(enamel)]
      : [html("h2", {}, "Fluorescence loss"), facts(enamel)]),
    unnumbered > 0 && html("p", { class: "muted" }, `Teeth without a number, shown only in the picture: ${unnumbered}`),
  ];
}

export function photoFindings({ finding }) {
  const evidence = [...new Set(Object.values(finding.basis).map((basis) => basis.evidence))];
  return [
    !finding.usable && html("p", { class: "verdict none" }, "cannot judge"),
    finding.problems.map((problem) => note("warn", problem.advice)),
    teethByResult(finding),
    html("details", { class: "muted" },
      html("summary", {}, `Evidence: ${evidence.join(", ")}`),
      Object.entries(finding.basis).map(([part, basis]) => html("p", {}, `${part}: ${restsOn(basis)}`)),
      finding.caveats.map((caveat) => html("p", {}, caveat))),
  ];
}

export function readingSpectrum(exam, reading, size) {
  const baselines = readingsOf(exam).filter((other) => markOf(other) === MARKS.baseline).slice(-3);
  return spectrum(reading?.curve, { ...size, tone: reading && markOf(reading).tone, baselines: baselines.map((other) => other.curve) });
}

export const readingVerdict = (reading) => html("p", { class: `verdict ${markOf(reading).tone}` }, reading.finding.summary);

export function readingDetails({ finding }) {
  const rule = finding.rule ?? (finding.nearest_rule && `Nearest: ${finding.nearest_rule}`);
  return [
    finding.problem && html("p", { class: "muted" }, finding.problem.advice),
    html("details", { class: "muted" },
      html("summary", {}, `Evidence: ${finding.basis?.evidence ?? "no rules"}`),
      rule && html("p", {}, `${rule}; margin ${finding.margin.toPrecision(2)}`),
      finding.basis && html("p", {}, restsOn(finding.basis)),
      html("p", {}, `${finding.scans} scans, calibration ${finding.calibration.slice(0, 8)}`),
      finding.caveats.map((caveat) => html("p", {}, caveat))),
  ];
}
