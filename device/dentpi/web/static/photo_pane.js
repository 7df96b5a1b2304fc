import { photoFindings, photoPicture } from "./captures.js";
import { byId, fill, html, note } from "./dom.js";
import { photosOf } from "./marks.js";
import { busyWith, change, state, update, watch } from "./state.js";

const PREVIEW_MS = 100;
const ADVICE = {
  white: "Clean and dry the teeth. Teeth together, lips drawn back, gums in view. Only the mouth is kept.",
  fluorescence: "Darken the room, fit the yellow filter, and protect the patient's eyes. Frame it like the photo.",
  both: "Where the photo, the fluorescence image or both show a white spot.",
};
const preview = html("img", { class: "overlay", alt: "What the camera sees" });

const photosIn = (exam, light) => (exam ? photosOf(exam).filter(({ finding }) => finding.light === light) : []);
const shownPhoto = ({ exam, aiming, light }) => (aiming ? undefined : photosIn(exam, light).at(-1));
const hasBothLights = (exam) => ["white", "fluorescence"].every((light) => photosIn(exam, light).some(({ files }) => files.mouth));

/** One frame at a time, and only while someone can see it: it lights the lamp. */
function nextFrame() {
  if (preview.complete && byId("picture").offsetParent && preview.isConnected && !state.photographing && !state.reading && !document.hidden) {
    preview.src = `/api/camera/preview?${Date.now()}`;
  }
}

function picture({ exam, status: { camera }, light, view, aiming }, photo) {
  if (light === "both") {
    const url = `/api/exams/${exam.id}/fusion.png?${photosOf(exam).at(-1).id}`;
    return html("a", { href: url, target: "_blank" }, html("img", { class: "overlay", src: url, alt: "White spots in both lights" }));
  }
  if (photo) return photoPicture(exam, photo);
  if (!camera.ready) return note("warn", camera.problem);
  // Beside the chart, on a wide screen, the camera waits to be asked: its light would spoil the probe's readings.
  if (view === "photo" || aiming) return preview;
  return html("button", { class: "placeholder", click: () => update({ aiming: true }) }, "Show the camera");
}

function draw({ exam, status: { camera }, photographing, aiming }) {
  if (state.light === "both" && !hasBothLights(exam)) state.light = "white";
  const { light } = state, photo = shownPhoto(state);
  for (const button of byId("lights").children) {
    button.setAttribute("aria-pressed", button.value === light);
    button.disabled = photographing || (button.value === "both" && !hasBothLights(exam));
  }
  Object.assign(byId("take"), {
    hidden: Boolean(photo),
    disabled: photographing || !camera.ready || (light === "fluorescence" && !camera.lights.includes(light)),
    textContent: photographing ? "Hold still…" : "Take photo",
  });
  byId("photo-buttons").hidden = light === "both";
  byId("retake").hidden = byId("remove-photo").hidden = !photo;
  byId("upload").hidden = Boolean(photo) || photographing;
  byId("keep").hidden = !aiming || photographing;
  fill(byId("picture"), picture(state, photo));
  fill(byId("photo-findings"), photo && camera.drift && note("warn", camera.drift),
    photo && state.numbering === "universal" && html("p", { class: "muted" }, "The picture shows FDI numbers."),
    photo ? photoFindings(photo) : html("p", { class: "muted" }, ADVICE[light]));
}

const storing = (send) => busyWith("photographing", async () => {
  await send();
  update({ aiming: false });
});

byId("take").addEventListener("click", storing(() => change("POST", "photo", { light: state.light })));
byId("upload").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", storing(() =>
  change("POST", `upload?light=${state.light}`, byId("file").files[0]).finally(() => (byId("file").value = ""))));
byId("remove-photo").addEventListener("click", storing(() =>
  confirm("Remove this photo from the exam?") && change("DELETE", `captures/${shownPhoto(state).id}`)));
byId("retake").addEventListener("click", () => update({ aiming: true }));
byId("keep").addEventListener("click", () => update({ aiming: false }));
for (const button of byId("lights").children) button.addEventListener("click", () => update({ light: button.value, aiming: false }));
setInterval(nextFrame, PREVIEW_MS);

watch(({ exam }) => exam?.id ?? null, () => {
  Object.assign(state, { aiming: false, light: "white" });
  preview.removeAttribute("src"); // the last patient's face
});
watch(({ reading }) => reading, ({ reading }) => reading && (state.aiming = false));
watch((now) => [
  now.exam?.id, shownPhoto(now)?.id, now.status.camera.problem, now.status.camera.drift,
  now.photographing, now.aiming, now.light, now.view, now.numbering,
], draw);
