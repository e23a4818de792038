// Shows what the address says, and redraws only what has changed.
"use strict";

const LIST_KEYS = ["q", ...FILTERS];
const PAGE_KEYS = ["name", "target", "cuda", "ptx", "lang", "call", "matrix", "selector", "guide"];
let shown = { view: {} };

function start() {
  setUpFilters();
  setUpList();
  addEventListener("popstate", followAddress);
  addEventListener("keydown", onKey);
  addEventListener("click", followLink);
  byId("rows").addEventListener("focusin", onRowFocus);
  byId("close").addEventListener("click", () => go(pageOf()));
  // So that the first keystroke does not pay for them.
  const prepare = () =>
    [byName, byFirstPart, searchIndex, knownWords].forEach((make) => setTimeout(() => make(), 50));
  render().then(() => requestAnimationFrame(prepare));
  if (!location.hash) byId("filters").elements.q.focus();
}

/** A link to another query would load the whole catalog again. */
function followLink(event) {
  writeAddress();
  const query = event.target.closest("a[href^='?']")?.search;
  if (query === undefined || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go({
    q: "",
    family: "",
    ...Object.fromEntries(new URLSearchParams(query)),
    ...(isListHidden() && pageOf()),
  });
}

/** The old view stays, marked as busy, while a family's file is read. */
async function render() {
  const main = document.querySelector("main");
  main.ariaBusy = true;
  try {
    await withDetails(draw);
  } catch (error) {
    if (!(error instanceof Unread)) throw error;
    if (place.url.hash) await go(pageOf());
    byId("problems").replaceChildren(`${error.message}. Keep site/ whole, and reload.`);
  }
  main.ariaBusy = null;
}

function draw() {
  const { view, intrinsic, problems } = readAddress();
  const before = shown;
  const focused = document.activeElement;
  const differs = (key) => view[key] !== before.view[key];
  // These may ask for a family's file, and so come before anything is changed.
  const parts = PAGE_KEYS.some(differs) && partsOf(view, intrinsic);
  const results = LIST_KEYS.some(differs) && search(view);
  shown = { view, intrinsic };
  if (problems.length) {
    place.url = addressOf(view);
    writeAddress();
  }
  showProblems(problems);
  const box = byId("filters").elements.q;
  if (box.value !== view.q) box.value = view.q;
  if (FILTERS.some(differs)) showFilters(view);
  if (parts) showPage(view, intrinsic, parts);
  if (differs("target")) showChips(view);
  if (results) showList(view, results);
  markOpenRow(intrinsic?.id);
  const pageName = ({ view, intrinsic }) =>
    (intrinsic?.base ?? intrinsic)?.id ?? `${view.name}?${view.guide}`;
  if (pageName(before) !== pageName(shown)) moveFocus(view, before, focused);
  else if (!focused.isConnected)
    (byId(focused.id) ?? byId("page").querySelector("h2"))?.focus({ preventScroll: true });
}

function partsOf(view, intrinsic) {
  if (intrinsic) return pageParts(intrinsic, view);
  return view.name ? missingPageParts(view.name) : [];
}

function showPage(view, intrinsic, parts) {
  byId("page").replaceChildren(...nodesOf(parts));
  byId("guide").hidden = Boolean(view.name);
  document.body.classList.toggle("open", Boolean(view.name || view.guide));
  document.title = `${intrinsic ? `${intrinsic.id} · ` : ""}${byId("title").textContent} reference`;
}

/** To a page that has opened, or back to the row of one that has closed. */
function moveFocus(view, before, focused) {
  if (before.view.name === undefined && !view.name && !view.guide) return;
  byId("detail").scrollTop = 0;
  if (view.name) {
    byId("page").querySelector("h2").focus({ preventScroll: true });
    if (view.matrix) byId("layout").scrollIntoView();
  } else if (view.guide) {
    const topic = byId("guide").querySelector(`[data-topic=${view.guide}]`);
    topic.focus({ preventScroll: true });
    if (topic.previousElementSibling) topic.scrollIntoView();
  } else if (!focused.closest("#filters")) {
    const rows = rowLinks();
    const opened = [before.intrinsic?.id, before.intrinsic?.base?.id];
    (rows.find((row) => opened.includes(row.hash.slice(1))) ?? byId("filters").elements.q).focus();
  }
}
