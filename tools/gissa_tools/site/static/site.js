// Keeps the open page up to date, counts down, and sends forms without leaving the page.
// Every page also works without this file: the server renders all of the content.
"use strict";

const REQUEST_TIMEOUT_MS = 15000;
const RETRY_MS = 3000;
const CONFIRMATION_MS = 10000;
const MS_BETWEEN_PAGE_TURNS = 12000;
const LOST = "The connection is lost, so this page may be out of date. Trying again…";
const SIGNED_OUT = "You are no longer signed in, or may no longer see this page. Reload it.";
const NOT_SENT = "The connection broke, so this may not have arrived. Send it again: a file never counts twice.";

// ---- The countdown, which follows the server's clock, since a student's may be wrong ----

let clockOffsetMs = 1000 * Number(document.body.dataset.now) - Date.now();

function describeDuration(seconds) {
  const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");
  const days = Math.floor(seconds / 86400);
  const hours = Math.floor(seconds / 3600) % 24;
  if (days) return `${days} d ${hours} h`;
  return `${hours}:${twoDigits((seconds / 60) % 60)}:${twoDigits(seconds % 60)}`;
}

function showCountdowns() {
  for (const element of document.querySelectorAll("[data-until]")) {
    const seconds = Number(element.dataset.until) - (Date.now() + clockOffsetMs) / 1000;
    element.title ||= element.textContent;
    element.textContent = `in ${describeDuration(Math.max(0, seconds))}`;
  }
}

// ---- Refreshing ----

// What the server last sent for each live element. The page itself differs from that, by its countdown.
const sentHtml = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
let etag = "";
let refreshTimer;
let refreshCount = 0;

function markOwnRow() {
  const name = document.querySelector("[data-student]")?.dataset.student;
  for (const heading of name ? document.querySelectorAll("tbody .student") : []) {
    heading.parentElement.classList.toggle("mine", heading.textContent === name);
  }
}

function replaceKeepingFocus(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  part.replaceChildren(...fresh.childNodes);
  if (focused) {
    const same = [...part.querySelectorAll(focused.tagName)].find((other) => other.isEqualNode(focused));
    same?.focus({ preventScroll: true });
  }
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.body.dataset.state !== document.body.dataset.state) return location.reload();
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (part && sentHtml.get(fresh.id) !== fresh.innerHTML) {
      sentHtml.set(fresh.id, fresh.innerHTML);
      replaceKeepingFocus(part, fresh);
    }
  }
  showCountdowns();
  markOwnRow();
}

async function refresh() {
  clearTimeout(refreshTimer);
  const count = ++refreshCount;
  let trouble = "";
  try {
    const headers = { "X-Refresh": "1", "If-None-Match": etag };
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const response = await fetch(location.href, { headers, signal, cache: "no-store" });
    const html = await response.text();
    if (count !== refreshCount) return; // A later refresh has taken over.
    if (response.ok) {
      etag = response.headers.get("ETag") ?? "";
      show(html);
    } else if (response.status !== 304) {
      trouble = response.status < 500 ? SIGNED_OUT : LOST;
    }
  } catch {
    if (count !== refreshCount) return;
    trouble = LOST;
  }
  const notice = document.getElementById("connection");
  notice.hidden = !trouble;
  if (notice.textContent !== trouble) notice.textContent = trouble;
  scheduleRefresh(trouble ? RETRY_MS : undefined);
}

function scheduleRefresh(waitMs = 1000 * Number(document.getElementById("refresh").textContent)) {
  // The spread keeps a whole class from asking at the same moment. A hidden page waits until it is shown.
  if (waitMs) refreshTimer = setTimeout(() => document.hidden || refresh(), waitMs * (0.8 + 0.4 * Math.random()));
}

// ---- Forms, which keep what was filled in if they are refused ----

function tell(form, tone, text) {
  form.querySelector(".notice")?.remove();
  const notice = form.appendChild(document.createElement("p"));
  notice.className = `notice ${tone}`;
  notice.setAttribute("role", tone === "bad" ? "alert" : "status");
  notice.textContent = text;
  if (tone === "good") setTimeout(() => notice.remove(), CONFIRMATION_MS);
}

function send(form, button) {
  const files = [...(form.elements.file?.files ?? [])];
  if (files.reduce((sum, file) => sum + file.size, 0) > Number(form.dataset.maxBytes)) {
    return tell(form, "bad", form.dataset.tooLarge);
  }
  const progress = form.querySelector("progress");
  const request = new XMLHttpRequest(); // `fetch` cannot report the progress of an upload.
  // A field may be named `action`, and would then hide the form's property of that name.
  request.open("POST", button?.getAttribute("formaction") ?? form.getAttribute("action"));
  request.setRequestHeader("Accept", "application/json");
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => {
    if (progress) Object.assign(progress, { hidden: false, max: total, value: loaded });
  };
  request.onloadend = () => {
    form.removeAttribute("aria-busy");
    if (progress) progress.hidden = true;
    const answer = request.response ?? {};
    if (answer.message) form.reset();
    tell(form, answer.message ? "good" : "bad", answer.message ?? answer.error ?? NOT_SENT);
    refresh();
  };
  form.querySelector(".notice")?.remove();
  form.setAttribute("aria-busy", "true");
  request.send(new FormData(form, button));
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!("send" in form.dataset)) return;
  event.preventDefault();
  const question = button?.dataset.confirm;
  if (!form.hasAttribute("aria-busy") && (!question || confirm(question))) send(form, button);
});

// ---- The start ----

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) print();
  if (target.matches("#actions > .notice")) target.remove();
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && Number(document.getElementById("refresh").textContent)) refresh();
});
if ("turnPages" in document.body.dataset) {
  // A class that does not fit on the projector is shown a screenful at a time.
  setInterval(() => {
    const isAtEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
    scrollTo({ top: isAtEnd ? 0 : scrollY + 0.85 * innerHeight, behavior: "smooth" });
  }, MS_BETWEEN_PAGE_TURNS);
}
setInterval(showCountdowns, 250);
showCountdowns();
markOwnRow();
scheduleRefresh();
