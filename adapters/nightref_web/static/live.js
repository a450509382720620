// Keeps the page current. Without it the page still works, with a reload.
"use strict";

const RETRY_MS = 3000;
const signal = document.getElementById("signal");
const held = new Map();
let source, retry;

function show(state) {
  if (signal.dataset.state !== state) signal.dataset.state = signal.textContent = state;
}

function latestEntry() {
  return Number(document.querySelector("[data-entry]")?.dataset.entry ?? 0);
}

// A form that is in use is left alone. What came for it is kept until it is free.
function place(id, html) {
  const region = document.getElementById(id);
  const form = region?.closest("form");
  if (form && ("edited" in form.dataset || region.contains(document.activeElement))) {
    held.set(id, html);
  } else if (region) {
    held.delete(id);
    region.innerHTML = html;
  }
}

function update(event) {
  const before = latestEntry();
  for (const [id, html] of Object.entries(JSON.parse(event.data))) place(id, html);
  const entries = [...document.querySelectorAll("[data-entry]")];
  const fresh = entries.filter((entry) => Number(entry.dataset.entry) > before);
  for (const entry of fresh) entry.classList.add("fresh");
  if (fresh.length) {
    document.getElementById("crier").textContent = fresh[0].querySelector(".said").textContent;
  }
  show("Live");
}

// The secrets leave the screen with the link.
function leave() {
  disconnect();
  document.body.replaceChildren();
  location.replace(location.pathname + "?gone");
}

function disconnect() {
  clearTimeout(retry);
  source?.close();
}

function connect() {
  disconnect();
  // A browser allows few connections to one server, so a hidden tab gives its own up.
  if (document.hidden) return;
  source = new EventSource(document.body.dataset.stream);
  source.addEventListener("message", update);
  source.addEventListener("gone", leave);
  source.addEventListener("error", () => {
    disconnect();
    show("Reconnecting");
    retry = setTimeout(async () => {
      const answer = await fetch(location.pathname, { method: "HEAD" }).catch(() => null);
      if (answer?.status === 404) leave();
      else connect();
    }, RETRY_MS);
  });
}

document.addEventListener("input", (event) => {
  if (event.target.form) event.target.form.dataset.edited = "";
});
document.addEventListener("focusout", () => {
  setTimeout(() => held.forEach((html, id) => place(id, html)));
});
document.addEventListener("visibilitychange", connect);
connect();
