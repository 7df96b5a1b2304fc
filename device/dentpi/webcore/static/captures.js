// A photo and a probe reading, as station and hub both show them.
import { chip, html, note, percent, table } from "./dom.js";
import { GUM_TONES, MARKS, markOf, readingsOf } from "./marks.js";
import { spectrum } from "./spectrum.js";

export const fileUrl = (exam, file) => `/api/exams/${exam.id}/files/${file.name}`;

const restsOn = (basis) => `${basis.name} (${basis.evidence}, ${basis.sha256.slice(0, 8)})`;
const unjudged = (problem) => html("span", { title: problem?.advice }, chip("none", "cannot judge"));

export function photoPicture(exam, { files }) {
  if (!files.overlay) return note("none", "No mouth was found, so no picture was kept.");
  const url = fileUrl(exam, files.overlay);
  return html("a", { href: url, target: "_blank" },
    html("img", { class: "overlay", src: url, alt: "The mouth, with teeth, gum grades and white spots marked" }));
}

export function photoFindings({ finding }) {
  const numbered = finding.teeth.filter((tooth) => tooth.fdi !== null).sort((one, other) => one.fdi - other.fdi);
  const shown = numbered.filter((tooth) => tooth.fdi % 10 <= 2 || tooth.gum.grade || tooth.lesion.area_fraction);
  const rows = shown.map(({ fdi, gum, lesion }) => [
    fdi,
    gum.grade ? chip(GUM_TONES[gum.grade], gum.grade + (gum.uncertain ? ", uncertain" : "")) : unjudged(gum.problem),
    lesion.area_fraction === null ? unjudged(lesion.problem) : lesion.area_fraction ? percent(lesion.area_fraction) : "none seen",
  ]);
  const evidence = [...new Set(Object.values(finding.basis).map((basis) => basis.evidence))];
  return [
    !finding.usable && html("p", { class: "verdict none" }, "cannot judge"),
    finding.problems.map((problem) => note("warn", problem.advice)),
    finding.usable && table(["Tooth", "Gum", "White spots"], rows),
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
    rule && html("p", { class: "muted" }, `${rule}; margin ${finding.margin.toPrecision(2)}`),
    html("details", { class: "muted" },
      html("summary", {}, `Evidence: ${finding.basis?.evidence ?? "no rules"}`),
      finding.basis && html("p", {}, restsOn(finding.basis)),
      html("p", {}, `${finding.scans} scans, calibration ${finding.calibration.slice(0, 8)}`),
      finding.caveats.map((caveat) => html("p", {}, caveat))),
  ];
}
