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

/** The worst of a tooth's surfaces. A new try replaces a result only if it gives one itself. */
export function markOfTooth(exam, tooth) {
  const readings = readingsOf(exam).filter((reading) => reading.tooth === tooth);
  const shown = [...new Set(readings.map((reading) => reading.surface))].map((surface) => {
    const marks = readings.filter((reading) => reading.surface === surface).map(markOf);
    return marks.findLast((mark) => mark !== MARKS.unjudged && mark !== MARKS.baseline) ?? marks.at(-1);
  });
  return Object.values(MARKS).find((mark) => shown.includes(mark));
}

export function gumGradeOfTooth(exam, tooth) {
  const photo = photosOf(exam).findLast((capture) => capture.finding.usable);
  return photo?.finding.teeth.find((found) => found.fdi === tooth)?.gum.grade;
}
