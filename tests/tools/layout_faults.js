// Finds whatever a reader could not read on the page as it is laid out now. Returns a list of "kind: where".
(minFontSize) => {
  const SLACK = 1.5;  // Pixels by which a box may be off through rounding.
  const LINE_SLACK = 4 * SLACK;  // A line's box is taller than its letters, so it may stick out further.
  const TICK_SLACK = 3;  // For the same reason, the boxes of two ticks may overlap by this many pixels.
  const MAX_UNBROKEN_LETTERS = 14;  // A longer word may wrap, once for every so many letters.
  const WORD = /[^\s\-–/]+/g;
  const NUMBER = /^[(+]?\d[\d,.]*\)?$/;

  const faults = new Set();
  const report = (kind, node) => faults.add(`${kind}: ${node.textContent.trim().slice(0, 40)}`);

  const sticksOut = (inner, outer) =>
    inner.left < outer.left - SLACK || inner.right > outer.right + SLACK
    || inner.top < outer.top - LINE_SLACK || inner.bottom > outer.bottom + LINE_SLACK;

  const overlap = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom - TICK_SLACK && b.top < a.bottom - TICK_SLACK;

  function checkClipping(element) {
    const hasMoreThanFits = element.scrollWidth > element.clientWidth + SLACK
      || element.scrollHeight > element.clientHeight + SLACK;
    if (hasMoreThanFits && getComputedStyle(element).overflow !== "visible") report("clipped", element);
  }

  const range = new Range();

  function checkText(text) {
    const parent = text.parentElement;
    if (!text.data.trim() || !parent.checkVisibility()) return;
    range.selectNodeContents(text);
    const box = parent.closest("td, th, .tile, figure, section, body").getBoundingClientRect();
    if (sticksOut(range.getBoundingClientRect(), box)) report("overflows", text);
    if (parseFloat(getComputedStyle(parent).fontSize) < minFontSize) report("too small", text);
    // A range has one rectangle for each line that it is on. A listing may wrap anywhere.
    if (range.getClientRects().length > 1 && !parent.closest("pre")) checkWords(text);
  }

  function checkWords(text) {
    for (const match of text.data.matchAll(WORD)) {
      const word = match[0];
      range.setStart(text, match.index);
      range.setEnd(text, match.index + word.length);
      const lines = range.getClientRects().length;
      if (NUMBER.test(word) && lines > 1) report("broken number", text);
      if (lines > Math.ceil(word.length / MAX_UNBROKEN_LETTERS)) report("broken word", text);
    }
  }

  function checkTicks(chart) {
    const earlierBoxes = [];
    for (const tick of chart.querySelectorAll("text")) {
      if (!tick.checkVisibility()) continue;
      const box = tick.getBoundingClientRect();
      if (earlierBoxes.some((earlier) => overlap(box, earlier))) report("ticks overlap", tick);
      earlierBoxes.push(box);
    }
  }

  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) report("wider than the screen", document.querySelector("h1"));
  document.querySelectorAll("body *:not(svg, svg *)").forEach(checkClipping);
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) checkText(texts.currentNode);
  document.querySelectorAll("figure").forEach(checkTicks);
  return [...faults];
}
