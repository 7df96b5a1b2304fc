// A visit lives in this module's variables alone: nothing goes into the address, the history or storage.
import { byId } from "./dom.js";

const FRAME_MS = 50, WARNING_S = 20, AWAY_WARNING_S = 3;
const IDLE_S = Number(document.body.dataset.resultS), GONE_S = Number(document.body.dataset.goneS);
const RETRIES = {
  blur: "retry_blur", gum_hidden: "retry_gums", unnumbered: "retry_gums",
  too_dark: "retry_light", too_bright: "retry_light", glare: "retry_light", no_colour: "retry_light",
};
let screen = "welcome", visit = null, touchedAt = performance.now();

function show(name) {
  screen = name;
  touchedAt = performance.now();
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== name;
  byId(name).querySelector("h1").focus();
}

function choose(id, variant) {
  for (const span of byId(id).querySelectorAll("[data-variant]")) span.hidden = span.dataset.variant !== variant;
}

async function ask(what, { ticket }, body) {
  const headers = { "Content-Type": "application/json", Visit: ticket };
  const answer = await fetch(`/kiosk/${what}`, { method: "POST", headers, body: JSON.stringify(body), keepalive: what === "leave" });
  if (!answer.ok) throw new Error(answer.status);
  return answer;
}

/** An answer that comes after its visitor has left is never drawn. */
async function draw(id, answer, mine) {
  const picture = await createImageBitmap(await answer.blob());
  if (visit === mine) Object.assign(byId(id), { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
  picture.close();
}

function wipe() {
  if (visit) ask("leave", visit).catch(() => {});
  visit = null;
  for (const canvas of document.querySelectorAll("canvas")) canvas.width += 0;
  for (const id of ["message", "kept", "why"]) choose(id, null);
  byId("code").textContent = "";
  byId("adult").checked = false;
  byId("adult-first").hidden = true;
}

async function reset() {
  wipe();
  show("welcome");
  if ((await showIfOpen()) && location.search && screen === "welcome") location.replace("/");
}

async function showIfOpen() {
  const open = await fetch("/kiosk/open").then((answer) => answer.json()).catch(() => false);
  byId("start").hidden = open !== true;
  byId("closed").hidden = open === true;
  return open === true;
}

function hint(name) {
  byId("guide").dataset.hint = name;
  choose("hint", name);
  byId("guide").querySelector("button").disabled = name === "looking"; // a shared photo's code must be seen
}

async function guided(mine) {
  while (visit === mine) {
    const paced = new Promise((done) => setTimeout(done, FRAME_MS));
    const frame = await ask("look", mine);
    await draw("mirror", frame, mine);
    if (visit !== mine) return null;
    hint(frame.headers.get("Hint"));
    if (frame.headers.get("Next") === "gone") return { state: "gone" };
    if (frame.headers.get("Next") === "photograph") {
      hint("looking");
      const outcome = await (await ask("photograph", mine)).json();
      if (outcome.state !== "retry") return outcome;
      if (visit === mine) choose("advice", RETRIES[outcome.reason] ?? "retry_pose");
    }
    await paced;
  }
}

async function check(share) {
  byId("adult-first").hidden = byId("adult").checked;
  if (!byId("adult").checked) return byId("adult").focus();
  const mine = (visit = { ticket: "" });
  hint("show_teeth");
  choose("advice", "how");
  show("guide");
  try {
    mine.ticket = await (await ask("begin", mine, { adult: true, share, language: document.documentElement.lang })).json();
    const outcome = await guided(mine);
    if (outcome?.state === "answered") await ask("mouth", mine).then((photo) => draw("photo", photo, mine)).catch(() => {});
    if (visit !== mine) return;
    byId("mirror").width += 0;
    if (outcome.state === "gone") return reset();
    choose("why", outcome.reason === "child" ? "stopped_child" : "stopped");
    choose("message", outcome.message);
    choose("kept", outcome.code ? "code" : share ? "not_shared" : "not_kept");
    byId("code").textContent = outcome.code;
    show(outcome.message ? "result" : "stopped");
  } catch {
    if (visit !== mine) return;
    wipe();
    choose("why", "stopped");
    show("stopped");
  }
}

const awayS = () => (visit && !visit.outOfView && visit.awayS) || 0;

async function stay(mine) {
  if (mine.asking) return;
  mine.asking = true;
  mine.awayS = await ask("stay", mine).then((answer) => answer.json()).catch(() => 0);
  mine.asking = false;
}

function everySecond() {
  const left = awayS() >= GONE_S ? 0 : IDLE_S - (performance.now() - touchedAt) / 1000;
  for (const warning of document.querySelectorAll(".closing span")) warning.hidden = left > WARNING_S && awayS() < AWAY_WARNING_S;
  if (screen === "guide") return;
  if (left <= 0 && (screen !== "welcome" || location.search)) reset();
  else if (screen === "welcome") showIfOpen();
  else if (visit) stay(visit);
}

byId("start").addEventListener("click", () => show("consent"));
byId("adult").addEventListener("change", () => (byId("adult-first").hidden = true));
byId("private").addEventListener("click", () => check(false));
byId("share").addEventListener("click", () => check(true));
for (const button of document.querySelectorAll("[data-leave]")) button.addEventListener("click", reset);
for (const button of byId("languages").children) button.addEventListener("click", () => location.replace(`/?language=${button.lang}`));
for (const kind of ["click", "keydown"]) {
  addEventListener(kind, () => {
    touchedAt = performance.now(); // all that "More time" needs
    if (awayS() >= AWAY_WARNING_S) visit.outOfView = true; // someone is there whom the camera cannot see
    everySecond();
  });
}
addEventListener("contextmenu", (event) => event.preventDefault());
addEventListener("pagehide", () => (wipe(), show("welcome")));
setInterval(everySecond, 1000);
showIfOpen();
