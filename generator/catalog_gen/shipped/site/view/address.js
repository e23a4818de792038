// The address is the whole state: `?filters#name?options`. A view is those parameters by name.
"use strict";

const among = (choices) => (text, intrinsic) =>
  choices(intrinsic).find((choice) => choice.toLowerCase() === text.toLowerCase());

/** Each reads its text, and gives nothing if that is wrong. These stay from page to page. */
const QUERY_PARAMETERS = {
  q: (text) => text,
  family: among(() => catalog.families),
  target: (text) => hardwareNamed(text)?.name,
  cuda: among(() => Object.keys(catalog.platform.toolkits)),
  ptx: among(() => Object.keys(catalog.platform.ptx_versions)),
  route: among(() => STATUSES),
  evidence: among(() => Object.keys(EVIDENCE_FILTERS)),
  lang: among(() => Object.keys(LANGUAGES)),
};
const fragmentsOf = (intrinsic) => (intrinsic ? detailsOf(intrinsic).fragments : []);
const PAGE_PARAMETERS = {
  call: among((intrinsic) => (intrinsic && hasBothCalls(intrinsic) ? ["native", "portable"] : [])),
  matrix: among((intrinsic) => fragmentsOf(intrinsic).map((each) => each.name)),
  selector: among((intrinsic) => fragmentsOf(intrinsic).flatMap(selectorsOf)),
  guide: among(() =>
    [...byId("guide").querySelectorAll("[data-topic]")].map((s) => s.dataset.topic),
  ),
};

// Each write makes the browser redraw its own bar, and Safari allows only a few a second.
const TYPING_PAUSE = 400;
/** The address to show. While the user types, the browser's own follows at the next pause. */
const place = { url: new URL(location), timer: null };

/** The parameters as they are written, right or wrong. */
function givenParameters() {
  const [name, options = ""] = place.url.hash.slice(1).split(/\?(.*)/s);
  return {
    name: new URLSearchParams(`name=${name.replaceAll("&", "%26")}`).get("name"),
    query: [...place.url.searchParams],
    options: [...new URLSearchParams(options)],
  };
}

/** The view in the address, its intrinsic, and each parameter that had to be left out. */
function readAddress() {
  const { name, query, options } = givenParameters();
  const view = { name };
  const [intrinsic] = name ? lookUp(name.slice(0, LONGEST_QUESTION)) : [];
  const problems = [];
  for (const [readers, given] of [
    [QUERY_PARAMETERS, query],
    [PAGE_PARAMETERS, options],
  ]) {
    for (const key of Object.keys(readers)) view[key] = "";
    for (const [key, text] of given) {
      const value = entry(readers, key) && text && readers[key](text, intrinsic);
      if (value === undefined) problems.push({ key, text, isKnown: Boolean(entry(readers, key)) });
      else view[key] = value;
    }
  }
  return { view, intrinsic, problems };
}

function addressOf(view) {
  const written = (readers) => {
    const given = Object.keys(readers).filter((key) => view[key]);
    return given.length ? `?${new URLSearchParams(given.map((key) => [key, view[key]]))}` : "";
  };
  const page = encodeURIComponent(view.name) + written(PAGE_PARAMETERS);
  return new URL(`${location.pathname}${written(QUERY_PARAMETERS)}${page && `#${page}`}`, location);
}

/** The changes that go to a page. No name closes the one that is open. */
const pageOf = (name = "") => ({
  name,
  ...Object.fromEntries(Object.keys(PAGE_PARAMETERS).map((key) => [key, ""])),
});

/** Each change is a step in the history, except that a run of typing is one. */
function go(changes, isTyping = false) {
  const { name, query, options } = givenParameters();
  const url = addressOf({ ...Object.fromEntries([...query, ...options]), name, ...changes });
  if (url.href === place.url.href) return render();
  if (isTyping && history.state?.isTyping) {
    clearTimeout(place.timer);
    place.timer = setTimeout(writeAddress, TYPING_PAUSE);
  } else {
    writeAddress();
    history.pushState({ isTyping }, "", url);
  }
  place.url = url;
  return render();
}

function writeAddress() {
  clearTimeout(place.timer);
  if (place.url.href !== location.href) history.replaceState(history.state, "", place.url);
}

function followAddress() {
  place.url = new URL(location);
  return render();
}
