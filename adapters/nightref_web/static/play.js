// Sends forms without leaving the page. The server answers as it does without JavaScript.
"use strict";

const DOUBLE_TAP_MS = 450;
const ODDS_DELAY_MS = 250;
const ANSWER_MS = 330000;
const TRAY_MS = 12000;
const tray = document.getElementById("tray");
const inquiries = new Map();
let lastTap = { time: -Infinity }, oddsTimer, trayTimer, latest = 0;

// By its place, since the first tap may have put another button under the finger.
function isSecondTap(button) {
  const { x, y } = button.getBoundingClientRect();
  const tap = { time: performance.now(), button, x, y };
  const near = button === lastTap.button || Math.hypot(x - lastTap.x, y - lastTap.y) < 24;
  if (near && tap.time - lastTap.time < DOUBLE_TAP_MS) return true;
  lastTap = tap;
  return false;
}

function present(answer, beside) {
  clearTimeout(trayTimer);
  document.getElementById("answer")?.remove();
  for (const field of document.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
  (beside?.isConnected ? beside : tray).append(answer);
  if (beside?.matches(".rule")) beside.querySelector("[aria-describedby]").ariaInvalid = "true";
  if (answer.parentNode !== tray) answer.scrollIntoView({ block: "nearest" });
  else if (!answer.matches(".refused") && answer.querySelectorAll("a").length < 2) {
    trayTimer = setTimeout(() => answer.matches(":hover, :focus-within") || answer.remove(), TRAY_MS);
  }
}

function failure(text) {
  const answer = document.createElement("div");
  Object.assign(answer, { id: "answer", className: "answer refused", textContent: text });
  answer.setAttribute("role", "alert");
  return answer;
}

// Back to the values that the server drew. A form's own reset would clear its other sections.
function clear(fields) {
  if (fields.reset) return fields.reset();
  for (const field of fields.querySelectorAll("input, select, textarea")) {
    const form = document.createElement("form"), copy = form.appendChild(field.cloneNode(true));
    const focused = field === document.activeElement;
    form.reset();
    field.replaceWith(copy);
    if (focused) copy.focus();
  }
}

// Gives the answer's element, and whether it settles the tap. It throws if nothing comes.
async function post(url, body) {
  const response = await fetch(url, { method: "POST", body, signal: AbortSignal.timeout(ANSWER_MS) });
  if (response.status === 404) leave();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const answer = page.getElementById("answer") ?? failure(page.body.textContent.trim().slice(0, 300));
  return { answer, settled: response.status < 500 };
}

function conclude(tap, answer, fields) {
  noteAnswered(tap);
  clearTimeout(inquiries.get(tap));
  if (fields && "beside" in answer.dataset && !("keep" in answer.dataset)) clear(fields);
  const beside = "beside" in answer.dataset ? document.getElementById(answer.dataset.beside) : fields;
  present(answer, beside);
}

async function send(form, button) {
  const data = new FormData(form), fields = button.closest("[data-fields]") ?? form;
  data.append(button.name, button.value);
  const isPreview = button.name === "preview", tap = isPreview ? newTap() : tapFor(data);
  const sent = digestOf(new FormData(form)), mine = ++latest;
  data.set("tap", tap);
  if (lastTap.button === button) lastTap.tap = tap;
  clearTimeout(inquiries.get(tap));
  button.ariaBusy = "true";
  const body = form.enctype.startsWith("multipart") ? data : new URLSearchParams(data);
  const { answer, settled } = await post(form.action, body).catch(() => ({
    answer: failure("No answer came. Send it again: it counts once."),
  }));
  button.ariaBusy = null;
  if (isPreview ? mine !== latest : !isUnanswered(tap)) return;
  if (settled) return conclude(tap, answer, fields);
  present(answer, fields);
  if (!isPreview) inquireSoon(tap, () => digestOf(new FormData(form)) === sent && fields);
}

function inquireSoon(tap, fieldsToClear) {
  clearTimeout(inquiries.get(tap));
  inquiries.set(tap, setTimeout(inquire, RETRY_MS, tap, fieldsToClear));
}

// Asks what became of a tap. If it has not been obeyed by now, it never will be.
async function inquire(tap, fieldsToClear = () => null) {
  const body = new URLSearchParams({ seal: document.body.dataset.seal, form: "inquiry", tap });
  const { answer, settled } = await post(home, body).catch(() => ({}));
  if (!isUnanswered(tap)) return;
  if (!settled) return inquireSoon(tap, fieldsToClear);
  conclude(tap, answer, fieldsToClear());
  // A finger that was on its way to retry must not make a new tap. An X-card may always be new.
  if (lastTap.tap === tap && lastTap.button.form?.id !== "x-card") lastTap.time = performance.now();
}

for (const tap of unanswered.values()) inquire(tap);

document.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(oddsTimer);
  if (!isSecondTap(event.submitter)) send(event.target, event.submitter);
});

document.addEventListener("input", () => (lastTap = { time: -Infinity }));

document.addEventListener("change", ({ target }) => {
  const odds = target.form?.querySelector("[name=preview]");
  clearTimeout(oddsTimer);
  if (odds && target.type !== "text") oddsTimer = setTimeout(send, ODDS_DELAY_MS, target.form, odds);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") tray.replaceChildren();
  if (event.target.id === "typed" && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.querySelector("button").click();
  }
});

document.addEventListener("click", (event) => {
  if (!event.target.matches(".close")) return;
  event.preventDefault();
  event.target.closest("#answer").remove();
});
