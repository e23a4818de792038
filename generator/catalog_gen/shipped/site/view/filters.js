// The search box and the filters.
"use strict";

const FILTERS = ["target", "cuda", "ptx", "route", "evidence", "family"];

/** On a narrow screen a page covers the list. */
const isListHidden = () => !byId("list").checkVisibility();

function setUpFilters() {
  const { toolkits, ptx_versions: versions } = catalog.platform;
  const form = byId("filters");
  const option = (value, text = value) => element("option", { value }, text);
  const groups = [...Map.groupBy(hardwareChoices(), (each) => each.group)];
  const options = {
    target: groups.map(([label, own]) =>
      element(
        "optgroup",
        { label },
        own.map((each) => option(each.name)),
      ),
    ),
    cuda: Object.keys(toolkits)
      .reverse()
      .map((name) => option(name)),
    ptx: Object.keys(versions)
      .reverse()
      .map((name) => option(name)),
    evidence: Object.entries(EVIDENCE_FILTERS).map(([name, { title }]) => option(name, title)),
    family: catalog.families.toSorted().map((name) => option(name, spaced(name))),
  };
  for (const [name, own] of Object.entries(options)) form.elements[name].append(...own);

  form.addEventListener("input", ({ target: { name, value } }) => {
    // The hardware bears on an open page. All else would change only the list behind it.
    const closes = place.url.hash && isListHidden() && !["target", "cuda", "ptx"].includes(name);
    go({ [name]: value, ...(closes && pageOf()) }, name === "q");
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.elements.q.addEventListener("blur", writeAddress);
  form.elements.q.addEventListener("paste", pasteOnOneLine);
  byId("clear").addEventListener("click", () => {
    clearFilters();
    form.elements.target.focus();
  });
  byId("toggle").addEventListener("click", ({ currentTarget: toggle }) => {
    toggle.ariaExpanded = toggle.ariaExpanded !== "true";
  });
}

const clearFilters = () => go(Object.fromEntries(FILTERS.map((name) => [name, ""])));

/** The box joins lines, so a `//` comment would swallow the rest. */
function pasteOnOneLine(event) {
  const [box, text] = [event.target, event.clipboardData.getData("text")];
  if (!text.includes("\n")) return;
  event.preventDefault();
  const line = text
    .replace(/\/\/.*/g, "")
    .replace(/\s+/g, " ")
    .trim();
  box.setRangeText(line, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

function showFilters(view) {
  const { elements } = byId("filters");
  for (const name of FILTERS) {
    elements[name].value = view[name];
    elements[name].classList.toggle("set", Boolean(view[name]));
  }
  const count = FILTERS.filter((name) => view[name]).length;
  byId("toggle").textContent = count ? `Filters · ${count}` : "Filters";
  byId("clear").hidden = !count;
}

function showProblems(problems) {
  const problem = ({ key, text, isKnown }) => [
    code(`${key}=${text.slice(0, 60)}`),
    isKnown ? " (not one of its choices)" : " (no such parameter)",
  ];
  const parts = problems.length
    ? ["Left out of this link: ", joined(problems.slice(0, 5).map(problem)), "."]
    : [];
  byId("problems").replaceChildren(...nodesOf(parts));
}
