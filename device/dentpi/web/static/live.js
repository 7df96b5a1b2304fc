// The reading as it happens: its spectrum, its level with the peak held, and its tone.
import { call } from "./api.js";
import { byId, fill, html, svg } from "./dom.js";
import { spectrum } from "./spectrum.js";
import { state } from "./state.js";
import { follow } from "./tones.js";

const LIVE_MS = 60;
const SPAN = [0.8, 1.05]; // of the near-infrared index: the meter's ends, not thresholds
const levelOf = (index) => Math.min(1, Math.max(0, (index - SPAN[0]) / (SPAN[1] - SPAN[0])));
let peak = null, baseline = null;

export const plotSize = () => ({ width: byId("spectrum").clientWidth || 300, height: byId("spectrum").clientHeight || 150 });

function inWords(index) {
  if (baseline === null) return index.toFixed(2);
  const rise = 100 * (index / baseline - 1);
  return `${rise < 0 ? "−" : "+"}${Math.abs(rise).toFixed(1)}\u00a0%`;
}

export function meter(index = null) {
  return peak !== null && [
    svg("svg", { class: "meter", viewBox: "0 0 100 10", preserveAspectRatio: "none", "aria-hidden": true },
      svg("rect", { class: "track", y: 2, width: 100, height: 6 }),
      svg("rect", { class: "level", y: 2, width: 100 * levelOf(index ?? peak), height: 6 }),
      svg("rect", { class: "peak", x: 98.5 * levelOf(peak), width: 1.5, height: 10 })),
    html("p", { class: "muted" }, `Infrared: ${index === null ? "" : `${inWords(index)}, `}peak ${inWords(peak)}`),
  ];
}

/** Runs until the reading, and the lift-off after it, are over. */
export async function showLive() {
  let before;
  peak = null;
  const round = (showLive.round = {});
  while (state.reading && showLive.round === round) {
    const live = await call("GET", "/api/probe/live").catch(() => null);
    if (state.reading && live && before !== undefined && live.sequence !== before) {
      baseline = live.baseline;
      if (live.index !== null) peak = Math.max(peak ?? live.index, live.index);
      follow(live.index === null ? null : levelOf(live.index));
      if (live.contact || !state.lifting) fill(byId("spectrum"), spectrum(live, plotSize()));
      // Each is absent at times, such as when the exam was finished while the probe was still on a tooth.
      if (byId("doing")) fill(byId("doing"), live.contact ? "hold still" : "touch the tooth");
      if (byId("meter")) fill(byId("meter"), meter(live.index));
    }
    before = live?.sequence ?? null; // the first answer may be the last reading's scan
    await new Promise((done) => setTimeout(done, LIVE_MS));
  }
  follow(null);
}
