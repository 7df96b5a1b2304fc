import { call } from "./api.js";
import { byId, facts, fill, html, note, notify, percent } from "./dom.js";
import { keepGuideIn } from "./guide.js";
import { busyWith, command, watch } from "./state.js";

const minutesLeft = (probe) => probe.calibration_left_s && Math.floor(probe.calibration_left_s / 60);

function rigFacts({ status: { probe, camera, free_mb } }) {
  return [
    ["Rig", probe.rig],
    ["Calibration", probe.calibration ? `valid for ${minutesLeft(probe)} min, ${probe.integration_ms.toFixed(1)} ms a scan` : "none"],
    ["Bulb", `${probe.lamp_hours.toFixed(1)} h${probe.bulb_due ? ": replace it" : ""}`],
    ["Camera", camera.problem ?? camera.model],
    ["Disk", `${(free_mb / 1000).toFixed(1)} GB free`],
  ];
}

async function drawTeaching({ view, status: { probe } }) {
  if (view !== "setup") return;
  const { text, labelled_teeth: teeth } = await call("GET", "/api/probe/rules");
  byId("rule-text").value = text ?? "";
  byId("deactivate").disabled = !probe.rules && !probe.rules_problem;
  fill(byId("teaching"),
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
  notify(`The rules "${basis.name}" are in use.`);
});

byId("fit").addEventListener("click", busyWith("fitting", async () => {
  const { rules, validation, refusal, text } = await call("POST", "/api/probe/rules/fit");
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
watch(({ view, status: { probe } }) => [view, probe.rules, probe.rules_problem], drawTeaching);
