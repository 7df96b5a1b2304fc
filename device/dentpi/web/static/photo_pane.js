import { call } from "./api.js";
import { photoFindings, photoPicture } from "./captures.js";
import { byId, fill, html, note } from "./dom.js";
import { photosOf } from "./marks.js";
import { busyWith, reloadExam, state, update, watch } from "./state.js";

const PREVIEW_MS = 150;
const preview = html("img", { class: "overlay", alt: "What the camera sees" });

const shownPhoto = ({ exam, aiming }) => (exam && !aiming ? photosOf(exam).at(-1) : undefined);

/** One frame at a time, and only while someone can see it. */
function nextFrame() {
  if (preview.complete && byId("picture").offsetParent && preview.isConnected && !state.photographing && !document.hidden) {
    preview.src = `/api/camera/preview?${Date.now()}`;
  }
}

function draw({ exam, status: { camera }, photographing, aiming }) {
  const photo = shownPhoto(state);
  Object.assign(byId("take"), {
    hidden: Boolean(photo),
    disabled: photographing || !camera.ready,
    textContent: photographing ? "Hold still…" : "Take photo",
  });
  byId("retake").hidden = !photo;
  byId("keep").hidden = !aiming || photographing;
  fill(byId("picture"), photo ? photoPicture(exam, photo) : camera.ready ? preview : note("warn", camera.problem));
  fill(byId("photo-findings"), photo
    ? photoFindings(photo)
    : html("p", { class: "muted" }, "Teeth together, lips drawn back, gums in view. Only the mouth is kept."));
}

byId("take").addEventListener("click", busyWith("photographing", async () => {
  const { id } = state.exam;
  await call("POST", `/api/exams/${id}/photo`);
  await reloadExam(id);
  update({ aiming: false });
}));
byId("retake").addEventListener("click", () => update({ aiming: true }));
byId("keep").addEventListener("click", () => update({ aiming: false }));
setInterval(nextFrame, PREVIEW_MS);

watch(({ exam }) => exam?.id ?? null, () => {
  state.aiming = false;
  preview.removeAttribute("src"); // the last patient's face
});
watch((now) => [now.exam?.id, shownPhoto(now)?.id, now.status.camera.problem, now.photographing, now.aiming], draw);
