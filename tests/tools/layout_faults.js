// What a reader could not read on the page as it is laid out now: a list of faults, each "kind: where".
(leastFontSize) => {
  const SLACK = 1.5, WHOLE_WORD = 14;  // pixels; and the letters of the longest word that must not break
  const NUMBER = /^[(+]?\d[\d,.]*\)?$/;
  const faults = new Set();
  const note = (kind, node) => faults.add(`${kind}: ${node.textContent.trim().slice(0, 40)}`);
  const root = document.documentElement;
  const outside = (a, b) => a.left < b.left - SLACK || a.right > b.right + SLACK
    || a.top < b.top - 4 * SLACK || a.bottom > b.bottom + 4 * SLACK;

  if (root.scrollWidth > root.clientWidth) note("wider than the screen", document.querySelector("h1"));
  for (const element of document.querySelectorAll("body *:not(svg, svg *)")) {
    const spills = element.scrollWidth > element.clientWidth + SLACK
      || element.scrollHeight > element.clientHeight + SLACK;
    if (spills && getComputedStyle(element).overflow !== "visible") note("clipped", element);
  }

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  for (let text; (text = texts.nextNode()); ) {
    const parent = text.parentElement;
    if (!text.data.trim() || !parent.checkVisibility()) continue;
    range.selectNodeContents(text);
    const box = parent.closest("td, th, .tile, figure, section, body").getBoundingClientRect();
    if (outside(range.getBoundingClientRect(), box)) note("overflows", text);
    if (parseFloat(getComputedStyle(parent).fontSize) < leastFontSize) note("too small", text);
    if (range.getClientRects().length < 2 || parent.closest("pre")) continue;
    for (const word of text.data.matchAll(/[^\s\-–/]+/g)) {
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (NUMBER.test(word[0]) && range.getClientRects().length > 1) note("broken number", text);
      if (range.getClientRects().length > Math.ceil(word[0].length / WHOLE_WORD)) note("broken word", text);
    }
  }

  for (const chart of document.querySelectorAll("figure")) {
    const ticks = [...chart.querySelectorAll("text")].filter((tick) => tick.checkVisibility())
      .map((tick) => [tick, tick.getBoundingClientRect()]);
    ticks.forEach(([tick, a], place) => {
      const meets = ([, b]) => a.left < b.right && b.left < a.right && a.top < b.bottom - 3 && b.top < a.bottom - 3;
      if (ticks.slice(0, place).some(meets)) note("ticks overlap", tick);
    });
  }
  return [...faults];
}
