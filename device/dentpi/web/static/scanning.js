// A barcode scanner is a keyboard. In an exam, what it types is a code, and never a row of commands.
import { byId, notify } from "./dom.js";
import { enter } from "./resuming.js";
import { state } from "./state.js";
import { announce } from "./tones.js";

export const SCANNER_GAP_MS = 40; // a scanner types faster than any person
let typed = "", typedAt = -Infinity;

export const asCode = (text) => text.normalize().trim().replace(/\s+/g, " ");

/** Whoever scanned another card believes that its owner's exam is on the screen. */
function scanned(code) {
  const { patient } = state.exam;
  if (code === patient) return;
  enter(null);
  byId("code").value = code;
  announce("none");
  notify(`That is another code. The exam of ${patient} stays open: begin the next, or resume it.`, "bad");
}

addEventListener("keydown", (event) => {
  if (!state.exam || event.key === "Shift" || event.target.matches("input, textarea")) return;
  if (event.timeStamp - typedAt >= SCANNER_GAP_MS) typed = "";
  typedAt = event.timeStamp;
  const code = asCode(typed), ends = ["Enter", "Tab"].includes(event.key) && code.length > 1;
  typed = event.key.length === 1 ? typed + event.key : "";
  if (!ends && !(code && event.key === " ")) return;
  event.preventDefault();
  if (ends) scanned(code);
}, true);
