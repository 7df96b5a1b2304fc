// How each finding is shown. Every colour comes with a sign or a word.

// Worst first. "Cannot judge" ranks above every reassuring result, so it never hides behind one.
export const MARKS = {
  caries: { tone: "bad", sign: "!", name: "caries" },
  rise: { tone: "warn", sign: "↑", name: "rise over baseline" },
  unjudged: { tone: "none", sign: "?", name: "cannot judge" },
  stained: { tone: "warn", sign: "~", name: "stained" },
  level: { tone: "info", sign: "=", name: "no rise" },
  sound: { tone: "good", sign: "✓", name: "sound" },
  baseline: { tone: "info", sign: "b", name: "baseline" },
};
export const GUM_TONES = { healthy: "good", mild: "warn", severe: "bad" };
export const SURFACES = { M: "mesial", O: "occlusal", I: "incisal", D: "distal", B: "buccal", V: "vestibular", L: "lingual" };

export function markOf({ finding, baseline }) {
  if (baseline && finding.usable) return MARKS.baseline;
  if (finding.verdict) return MARKS[finding.verdict];
  if (finding.rise) return finding.rise.shown === null ? MARKS.level : MARKS.rise;
  return MARKS.unjudged;
}

export const readingsOf = (exam) => exam.captures.filter((capture) => capture.kind === "probe");
export const photosOf = (exam) => exam.captures.filter((capture) => capture.kind === "photo");

/** A new try replaces a result only if it gives one itself. */
export function markOfSpot(exam, tooth, surface) {
  const marks = readingsOf(exam).filter((reading) => reading.tooth === tooth && reading.surface === surface).map(markOf);
  return marks.findLast((mark) => mark !== MARKS.unjudged && mark !== MARKS.baseline) ?? marks.at(-1);
}

/** The worst of a tooth's surfaces. */
export function markOfTooth(exam, tooth) {
  const shown = Object.keys(SURFACES).map((surface) => markOfSpot(exam, tooth, surface));
  return Object.values(MARKS).find((mark) => shown.includes(mark));
}

export function gumGradeOfTooth(exam, tooth) {
  const photo = photosOf(exam).findLast(({ finding }) => finding.usable && finding.light === "white");
  return photo?.finding.teeth.find((found) => found.fdi === tooth)?.gum.grade;
}

export const TOOTH_MARKS = { missing: "✕", filled: "F", crowned: "C" };
export const surfacesOf = (tooth) => ["M", tooth % 10 <= 3 ? "I" : "O", "D", "B", "L"];

/** A tooth's name as this page shows it. Records hold FDI numbers whatever is shown. */
export function toothName(fdi) {
  if (document.body.dataset.numbering !== "universal") return String(fdi);
  const quadrant = Math.floor(fdi / 10), position = fdi % 10;
  const count = quadrant <= 4 ? 8 : 5, side = (quadrant - 1) % 4;
  const number = side * count + (side % 2 ? position : count + 1 - position);
  return count === 8 ? String(number) : String.fromCharCode(64 + number);
}
