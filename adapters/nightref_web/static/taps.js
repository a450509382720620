// Names each tap, and keeps those whose fate is unknown, so that only they can be retried.
"use strict";

const TAPS_KEY = `nightref taps ${document.body.dataset.reader}`;
// By a digest of what was sent, so that no words are stored.
const unanswered = new Map(storedTaps());

// A browser may forbid storage. The taps then last until a reload.
function storedTaps() {
  try {
    return JSON.parse(sessionStorage.getItem(TAPS_KEY));
  } catch {
    return [];
  }
}

function storeTaps() {
  try {
    sessionStorage.setItem(TAPS_KEY, JSON.stringify([...unanswered]));
  } catch {}
}

// FNV-1a. A browser offers its own digests only over HTTPS.
function digestOf(data) {
  const fields = [...data].filter(([name]) => name !== "once");
  const text = JSON.stringify(fields.map(([name, v]) => [name, v.name ?? v, v.size && v.lastModified]));
  let digest = 0x811c9dc5;
  for (const character of text) digest = Math.imul(digest ^ character.codePointAt(0), 0x01000193);
  return digest;
}

function newTap() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("_");
}

function tapFor(data) {
  const digest = digestOf(data);
  if (!unanswered.has(digest)) unanswered.set(digest, newTap());
  storeTaps();
  return unanswered.get(digest);
}

function isUnanswered(tap) {
  return [...unanswered.values()].includes(tap);
}

function noteAnswered(tap) {
  for (const [digest, each] of unanswered) if (each === tap) unanswered.delete(digest);
  storeTaps();
}
