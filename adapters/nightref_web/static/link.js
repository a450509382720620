// Takes any page off the screen, with its secrets, once its link has ended.
"use strict";

const RETRY_MS = 3000;
const home = document.body.dataset.link;
// A page that has a stream is told by that.
let isStreaming = () => false;

function leave() {
  document.title = "";
  document.body.replaceChildren();
  location.replace(home + "?gone");
}

async function checkLink() {
  const options = { method: "HEAD", signal: AbortSignal.timeout(RETRY_MS) };
  const answer = isStreaming() ? null : await fetch(home, options).catch(() => null);
  if (answer?.status === 404) leave();
}

setInterval(checkLink, RETRY_MS);
// A browser may have frozen the page while it was out of sight.
document.addEventListener("visibilitychange", () => document.hidden || checkLink());
