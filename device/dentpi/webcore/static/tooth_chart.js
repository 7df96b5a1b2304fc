// The chart as the operator faces the patient: 18 at the top left.
import { chip, fill, html, svg } from "./dom.js";
import { GUM_TONES, MARKS, TOOTH_MARKS, gumGradeOfTooth, markOfSpot, markOfTooth, readingsOf, surfacesOf, toothName } from "./marks.js";

const CROWNS = {
  incisor: "M20 9C11 9 7 21 7 41q0 4 4 4h18q4 0 4-4C33 21 29 9 20 9z",
  canine: "M20 9C12 9 7 22 7 35q0 3 3 5l8 5.500q2 1.300 4 0L30 40q3-2 3-5C33 22 28 9 20 9z",
  premolar: "M20 11C11 11 6 22 6 33c0 7 8 12 14 12s14-5 14-12c0-11-5-22-14-22z",
  molar: "M20 13C8 10 3 19 3 31c0 10 4 14 9 14 4 0 6-2.500 8-2.500s4 2.500 8 2.500c5 0 9-4 9-14 0-12-5-21-17-18z",
};

const isPrimary = (tooth) => tooth > 50;

function crownOf(tooth) {
  const position = tooth % 10;
  if (position <= 3) return position === 3 ? CROWNS.canine : CROWNS.incisor;
  return position <= 5 && !isPrimary(tooth) ? CROWNS.premolar : CROWNS.molar;
}

function arch(right, left, count) {
  const positions = Array.from({ length: count }, (_, index) => index + 1);
  return [...positions.map((position) => 10 * right + position).reverse(), ...positions.map((position) => 10 * left + position)];
}

/** Rows from the top: those of the stated dentition, and any other with a reading. */
export function archesOf(exam) {
  const probed = [...readingsOf(exam).map((reading) => reading.tooth), ...Object.keys(exam.marks).map(Number)];
  const permanent = exam.dentition !== "primary" || probed.some((tooth) => !isPrimary(tooth));
  const primary = ["mixed", "primary"].includes(exam.dentition) || probed.some(isPrimary);
  return [permanent && arch(1, 2, 8), primary && arch(5, 6, 5), primary && arch(8, 7, 5), permanent && arch(4, 3, 8)].filter(Boolean);
}

/** One pip for each surface, in the order of the surface buttons. */
function pips(exam, tooth) {
  return surfacesOf(tooth).map((surface, at) =>
    svg("rect", { class: `pip ${markOfSpot(exam, tooth, surface)?.tone ?? "unread"}`, x: 3.5 + 6.8 * at, y: 48, width: 5.8, height: 4.5, rx: 1.5 }));
}

function toothButton(exam, tooth, isLower, selected, select) {
  const mark = markOfTooth(exam, tooth);
  const grade = gumGradeOfTooth(exam, tooth);
  const status = exam.marks[tooth], sign = mark?.sign ?? TOOTH_MARKS[status] ?? "";
  return html("button", {
    class: `tooth ${status ?? ""}`,
    "data-tooth": tooth,
    "aria-pressed": tooth === selected,
    "aria-label": [`Tooth ${toothName(tooth)}${/\w/.test(sign) ? ` ${sign}` : ""}`, status, mark?.name, grade && `gum ${grade}`].filter(Boolean).join(", "),
    click: () => select(tooth),
  },
  `${toothName(tooth)} `,
  svg("svg", { viewBox: "0 0 40 53", class: mark?.tone, "aria-hidden": true },
    svg("g", { class: "shape" },
      svg("path", { class: "crown", d: crownOf(tooth) }),
      mark && pips(exam, tooth),
      grade && svg("path", { class: `gum ${GUM_TONES[grade]}`, d: "M7 12Q20-4 33 12" })),
    sign && svg("text", { x: 20, y: isLower ? 30 : 36 }, sign)));
}

export function drawChart(chart, exam, selected, select) {
  const focused = chart.contains(document.activeElement) && document.activeElement.dataset.tooth;
  const arches = archesOf(exam);
  fill(chart, arches.map((teeth, row) => {
    const isLower = row >= arches.length / 2;
    return html("div", { class: isLower ? "arch lower" : "arch" },
      Array.from({ length: (16 - teeth.length) / 2 }, () => html("span")),
      teeth.map((tooth) => toothButton(exam, tooth, isLower, selected, select)));
  }));
  if (focused) chart.querySelector(`[data-tooth="${focused}"]`)?.focus();
}

export const legend = () => [
  Object.values(MARKS).map((mark) => chip(mark.tone, `${mark.sign} ${mark.name}`)),
  html("span", { class: "muted" }, "Gum line, from the photo: solid healthy, dashed mild, dotted severe."),
];
