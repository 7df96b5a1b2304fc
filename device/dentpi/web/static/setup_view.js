import { call } from "./api.js";
import { byId, facts, fill, html, note, notify, percent } from "./dom.js";
import { keepGuideIn, trail } from "./guide.js";
import { busyWith, command, state, update, watch } from "./state.js";

const minutesLeft = (probe) => probe.calibration_left_s && Math.floor(probe.calibration_left_s / 60);

function rigFacts({ status: { probe, free_mb } }) {
  return [
    ["Rig", probe.rig],
    ["Calibration", probe.calibration ? `valid for ${minutesLeft(probe)} min, ${probe.integration_ms.toFixed(1)} ms a scan` : "none"],
    ["Bulb", `${probe.lamp_hours.toFixed(1)} h${probe.bulb_due ? ": replace it" : ""}`],
    ["Disk", `${(free_mb / 1000).toFixed(1)} GB free`],
  ];
}

async function drawTeaching({ view, status: { probe } }) {
  if (view !== "setup") return;
  const { text, labelled_teeth: teeth } = await call("GET", "/api/probe/rules");
  byId("rule-text").value = text ?? "";
  byId("deactivate").disabled = !probe.rules && !probe.rules_problem;
  const stage = state.proposed ? "use" : teeth.sound && teeth.carious ? "fit" : "label";
  fill(byId("teaching"),
    trail(stage, { label: "Give findings", fit: "Fit rules", use: "Review and use" }),
    probe.rules_problem && note("warn", probe.rules_problem),
    facts([
      ["In use", probe.rules ? `${probe.rules.name} (${probe.rules.evidence})` : "none: readings show the rise over three sound spots"],
      ["Labelled teeth", `${teeth.sound} sound, ${teeth.stained} stained, ${teeth.carious} carious`],
    ]),
    html("p", { class: "muted" }, "Give your own finding after a reading, and it becomes training data for this rig."));
}

const activating = (text) => command(async () => {
  const basis = await call("PUT", "/api/probe/rules", { text: text() });
  fill(byId("proposal"));
  update({ proposed: false });
  notify(`The rules "${basis.name}" are in use.`);
});

byId("fit").addEventListener("click", busyWith("fitting", async () => {
  const { rules, validation, refusal, text } = await call("POST", "/api/probe/rules/fit");
  update({ proposed: true });
  fill(byId("proposal"),
    html("h2", {}, "Proposed rules"),
    html("ul", {}, rules.map((rule) => html("li", {}, rule))),
    facts([
      ["Sensitivity", `${percent(validation.sensitivity)} of ${validation.carious_teeth} carious teeth`],
      ["Specificity", `${percent(validation.specificity)} of ${validation.other_teeth} other teeth`],
      ["Balanced accuracy", `at least ${percent(validation.lower_bound)}, on teeth left out of the fit`],
    ]),
    refusal ? note("warn", refusal) : html("button", { class: "primary", click: activating(() => text) }, "Use these rules"));
}));
byId("activate-typed").addEventListener("click", activating(() => byId("rule-text").value));
byId("deactivate").addEventListener("click", command(async () => {
  if (!confirm("Stop using this station's own rules?")) return;
  await call("DELETE", "/api/probe/rules");
  notify("The station's own rules are no longer in use.");
}));
byId("recalibrate").addEventListener("click", command(() => call("POST", "/api/probe/recalibrate")));
byId("new-bulb").addEventListener("click", command(async () => {
  if (confirm("Set the bulb's hours to zero, and calibrate anew?")) await call("POST", "/api/probe/new-bulb");
}));
keepGuideIn(byId("setup-guide"));

watch(rigFacts, (now) => fill(byId("rig"), facts(rigFacts(now))));
watch(({ view, status: { probe } }) => [view, probe.rules, probe.rules_problem, state.proposed], drawTeaching);

byId("calibrate-camera").addEventListener("click", busyWith("calibratingCamera", async () => {
  await call("POST", "/api/camera/calibrate");
  notify("The camera is calibrated.");
}));
watch(({ status: { camera }, calibratingCamera }) => [camera, calibratingCamera], ({ status: { camera }, calibratingCamera }) => {
  const lit = camera.lights.includes("white");
  byId("calibrate-camera").disabled = !camera.ready || !lit || Boolean(calibratingCamera);
  fill(byId("camera"),
    (camera.problem ?? camera.drift) && note("warn", camera.problem ?? camera.drift),
    facts([["Model", camera.model], ["Exposure and colour", camera.calibration ? "locked on the tile" : "automatic"]]),
    html("p", { class: "muted" }, lit
      ? "Fill the camera's view with the tile, where the teeth will be, in the room's usual light."
      : "A calibration needs the station's own white light."));
});

function prefer(changes) {
  for (const [name, value] of Object.entries(changes)) localStorage.setItem(name, value);
  document.body.dataset.numbering = changes.numbering ?? state.numbering;
  update(changes);
}

document.body.dataset.numbering = state.numbering = localStorage.getItem("numbering") ?? state.numbering;
state.sound = localStorage.getItem("sound") !== "false";
for (const button of byId("numbering").children) button.addEventListener("click", () => prefer({ numbering: button.value }));
byId("sound").addEventListener("click", () => prefer({ sound: !state.sound }));
watch(({ numbering, sound }) => [numbering, sound], ({ numbering, sound }) => {
  for (const button of byId("numbering").children) button.setAttribute("aria-pressed", button.value === numbering);
  byId("sound").setAttribute("aria-pressed", sound);
  byId("sound").textContent = sound ? "Tones on" : "Tones off";
});
