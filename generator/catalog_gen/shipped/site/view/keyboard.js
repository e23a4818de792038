// The keys that the guide lists.
"use strict";

function onKey(event) {
  const { key, target } = event;
  const box = byId("filters").elements.q;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Escape" && place.url.hash) go(pageOf());
  else if (key === "/" && target !== box) box.select();
  else if (key === "Enter" && target === box) openFirstResult();
  else if (!(target === box || target.closest("#rows")) || !moveInList(key, target, box)) return;
  event.preventDefault();
}

async function openFirstResult() {
  await render();
  const [first] = list.found;
  if (first) await go(pageOf(first.id));
  byId("page").querySelector("h2")?.focus();
}

/** The search box is the row above the first. Gives whether the key moved. */
function moveInList(key, from, box) {
  const at = rowLinks().indexOf(from);
  const steps =
    from === box
      ? { ArrowDown: 1 }
      : { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -at };
  if (!Object.hasOwn(steps, key)) return false;
  const to = at + steps[key];
  if (to >= rowLinks().length) showMoreRows();
  const rows = rowLinks();
  (to < 0 ? box : rows[Math.min(to, rows.length - 1)])?.focus();
  return true;
}

/** Tab leaves the list from the row that has the focus. */
function onRowFocus({ target }) {
  for (const row of rowLinks()) row.tabIndex = row === target ? 0 : -1;
}
