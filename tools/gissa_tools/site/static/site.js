// Keeps the open page up to date, counts down, and sends forms without leaving the page.
// Every page also works without this file: the server renders all of the content.
"use strict";

const REQUEST_TIMEOUT_MS = 15000;
const RETRY_MS = 3000;
const CLOCK_TOLERANCE_MS = 3000;
const MS_BETWEEN_PAGE_TURNS = 12000;
const LOST = "The connection is lost, so this page may be out of date. Trying again…";
const SIGNED_OUT = "You are no longer signed in, or may no longer see this page. Reload it.";
const NOT_SENT = "The connection broke, so this may not have arrived. Send it again: a file never counts twice.";
const UNREADABLE = "The file has changed since you chose it, or is a folder. Choose it again.";

// ---- The countdown, which follows the server's clock, since a student's may be wrong ----

let clockOffsetMs = 1000 * Number(document.body.dataset.now) - Date.now();

// A computer's clock may jump, for example when it wakes up. An answer's date is in whole seconds, and that of a slow
// answer is old, so it corrects only a large error.
function correctClock(response, elapsedMs) {
  const offsetMs = Date.parse(response.headers.get("Date")) - Date.now();
  if (Math.abs(offsetMs - clockOffsetMs) > CLOCK_TOLERANCE_MS + elapsedMs) clockOffsetMs = offsetMs;
}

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
    const text = describeDuration(Math.max(0, seconds));
    if (element.textContent !== text) element.textContent = text;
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

// Two nodes with the same identity are the same thing at different times.
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.id || node.dataset.key || node.getAttribute("value")}`;
}

function updateNode(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element)) {
    node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  updateChildren(node, fresh);
}

// Nodes are changed in place, so the focus, selected text, an unfolded section and a filled-in field all survive.
function updateChildren(parent, freshParent) {
  const remaining = [...parent.childNodes];
  for (const fresh of [...freshParent.childNodes]) {
    // Text has no identity of its own, so it is never a reason to skip an element.
    const candidates = fresh instanceof Element ? remaining : remaining.slice(0, 1);
    const index = candidates.findIndex((node) => identity(node) === identity(fresh));
    if (index < 0) {
      parent.insertBefore(fresh, remaining[0] ?? null);
    } else {
      for (const skipped of remaining.splice(0, index)) skipped.remove();
      updateNode(remaining.shift(), fresh);
    }
  }
  for (const node of remaining) node.remove();
}

function updatePart(part, fresh) {
  const hadFocus = part.contains(document.activeElement);
  updateChildren(part, fresh);
  if (hadFocus && !part.contains(document.activeElement)) {
    // The focused button is gone. The next Tab goes on from here, and not from the top of the page.
    part.tabIndex = -1;
    part.focus({ preventScroll: true });
  }
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.body.dataset.state !== document.body.dataset.state) return location.reload();
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (part && sentHtml.get(fresh.id) !== fresh.innerHTML) {
      sentHtml.set(fresh.id, fresh.innerHTML);
      updatePart(part, fresh);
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
    const askedAt = Date.now();
    const response = await fetch(location.href, { headers, signal, cache: "no-store" });
    correctClock(response, Math.abs(Date.now() - askedAt));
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

function refreshIfShown() {
  if (!document.hidden && Number(document.getElementById("refresh").textContent)) refresh();
}

// ---- Forms, which keep what was filled in if they are refused ----

function removeAnswer() {
  document.getElementById("answer")?.remove();
}

// The answer comes under the form, or under the live element whose button was pressed.
function tell(place, tone, text) {
  removeAnswer();
  const notice = document.createElement("p");
  Object.assign(notice, { id: "answer", className: `notice ${tone}`, textContent: text });
  notice.setAttribute("role", tone === "bad" ? "alert" : "status");
  place.after(notice);
}

async function whyNotSendable(form) {
  const files = [...(form.elements.file?.files ?? [])];
  if (files.reduce((sum, file) => sum + file.size, 0) > Number(form.dataset.maxBytes)) return form.dataset.tooLarge;
  try {
    await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer()));
  } catch {
    return UNREADABLE;
  }
  return "";
}

async function send(form, button) {
  const place = button && !form.contains(button) ? (button.closest("[data-live]") ?? button.parentElement) : form;
  const fields = new FormData(form, button);
  removeAnswer();
  form.setAttribute("aria-busy", "true");
  const refusal = await whyNotSendable(form);
  if (refusal) {
    form.removeAttribute("aria-busy");
    return tell(place, "bad", refusal);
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
    tell(place, answer.message ? "good" : "bad", answer.message ?? answer.error ?? NOT_SENT);
    refresh();
  };
  request.send(fields);
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!("send" in form.dataset)) return;
  event.preventDefault();
  const question = button?.dataset.confirm;
  if (!form.hasAttribute("aria-busy") && (!question || confirm(question))) send(form, button);
});

// A file may be dropped anywhere on a problem's page. Otherwise a near miss would open it in place of the page.
function acceptDroppedFiles(input) {
  input.addEventListener("change", removeAnswer);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      input.classList.toggle("dropping", type === "dragover");
      if (type === "drop") {
        input.files = event.dataTransfer.files;
        removeAnswer();
        input.form.querySelector("button").focus();
      }
    });
  }
}

// ---- The start ----

document.querySelector("[data-print]")?.addEventListener("click", () => print());
document.querySelectorAll("input[type=file]").forEach(acceptDroppedFiles);
document.addEventListener("visibilitychange", refreshIfShown); // This also comes when Back restores the page.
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
