import { svg } from "./dom.js";

const FROM_NM = 420, TO_NM = 1000;
const LEFT = 42, RIGHT = 26, TOP = 8, BOTTOM = 20;

/** Reflectance against wavelength, with the patient's baseline spots dashed behind it. */
export function spectrum(curve, { width, height, tone = "", baselines = [] }) {
  const highest = Math.max(0.4, ...[curve, ...baselines].flatMap((each) => each?.reflectance ?? []));
  const top = Math.min(1.6, Math.ceil(highest * 5) / 5);
  const x = (nm) => LEFT + ((nm - FROM_NM) / (TO_NM - FROM_NM)) * (width - LEFT - RIGHT);
  const y = (value) => TOP + (1 - Math.min(1, Math.max(0, value / top))) * (height - TOP - BOTTOM);
  const trace = ({ wavelength_nm, reflectance }, kind) => svg("path", {
    class: `trace ${kind}`,
    d: wavelength_nm.map((nm, at) =>
      reflectance[at] === null ? "" : `${reflectance[at - 1] == null ? "M" : "L"}${x(nm).toFixed(1)} ${y(reflectance[at]).toFixed(1)}`).join(""),
  });
  return svg("svg", { class: "spectrum", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Reflectance spectrum" },
    [0, top / 2, top].map((value) => [
      svg("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, `${Math.round(100 * value)}%`),
    ]),
    (width < 250 ? [600, 800, 1000] : [500, 600, 700, 800, 900, 1000]).map((nm) =>
      svg("text", { x: x(nm), y: height - 4, "text-anchor": "middle" }, nm === TO_NM ? "nm" : nm)),
    baselines.map((baseline) => trace(baseline, "baseline")),
    curve && trace(curve, tone));
}
