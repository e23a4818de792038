// The results, each with a mark for every chip.
"use strict";

const ROWS_AT_ONCE = 16;
const FAMILIES_OFFERED = 5;
// It sees the button again after each new batch, and so fills a tall window too.
const moreWatcher = new IntersectionObserver(
  (seen) => seen.at(-1).isIntersecting && showMoreRows(),
);
const list = { found: [], view: null, openId: "", isScrolled: false };

function setUpList() {
  byId("more").addEventListener("click", showMoreRows);
  byId("results").addEventListener("scroll", ({ target }) => {
    list.isScrolled = target.scrollTop > 0;
  });
}

function showList(view, { found, guess, hidden, families }) {
  Object.assign(list, { found, view });
  const total = catalog.intrinsics.length;
  const count =
    found.length === total
      ? counted(total, "intrinsic")
      : `${figure(found.length)} of ${figure(total)}`;
  const aside = view.q && hidden > 0 && faint(` · the filters hide ${figure(hidden)}`);
  byId("count").replaceChildren(...nodesOf([count, aside]));
  showFamilies(families, view);
  byId("advice").replaceChildren(...nodesOf(advice(view, found, guess, hidden)));
  showRows(ROWS_AT_ONCE);
  // Setting it lays the page out at once, so that is done only where it is needed.
  if (list.isScrolled) byId("results").scrollTop = 0;
}

/** Each chip has its best-known card, or else the name that it has today. */
function showChips(view) {
  const { chips, renamed } = catalog.platform;
  const chosen = view.target ? buildOf(view).chips.map(({ sm }) => sm) : [];
  const heading = ({ sm, cards: [card] }) => {
    const now = renamed[`sm_${sm}`];
    const label = card?.replace(/^Jetson /, "") ?? (now && `= ${now}`);
    return classed(
      "span",
      chosen.includes(sm) ? "chosen" : "",
      element("b", {}, `sm_${sm}`),
      label,
    );
  };
  byId("chips").replaceChildren(...chips.map(heading));
}

function showFamilies(families, view) {
  const offered = families.filter(([name], n) => n < FAMILIES_OFFERED || name === view.family);
  const toggle = ([name, count]) => {
    const isChosen = name === view.family;
    const more = { id: `family-${name}`, ariaPressed: isChosen };
    return button(
      [spaced(name), " ", faint(figure(count))],
      () => go({ family: isChosen ? "" : name }),
      more,
    );
  };
  const isChoice = view.q && (families.length > 1 || view.family);
  showEach(byId("families"), isChoice ? offered : [], (each) => `${each} ${view.family}`, toggle);
}

function advice(view, found, guess, hidden) {
  const retired = entry(catalog.platform.retired, idOf(view.q.trim()));
  if (retired) return [paragraph(`${retired} was retired.`)];
  const guessed =
    guess && paragraph("Nothing has that exact text. These are for ", code(guess), ".");
  if (found.length) return [guessed];
  if (hidden)
    return [
      paragraph(
        `The filters hide ${counted(hidden, "result")}. `,
        button("Clear the filters", clearFilters),
      ),
    ];
  return [
    paragraph(
      "Nothing matches. Try fewer words, or see ",
      guideLink("search", "what you can search for"),
      ".",
    ),
  ];
}

function showMoreRows() {
  showRows(byId("rows").childElementCount + ROWS_AT_ONCE);
}

function showRows(count) {
  const { target, cuda, ptx } = list.view;
  const keyOf = ({ id }) => [id, target, cuda, ptx].join();
  showEach(byId("rows"), list.found.slice(0, count), keyOf, resultRow);
  byId("more").hidden = count >= list.found.length;
  markOpenRow(list.openId);
  moreWatcher.disconnect();
  moreWatcher.observe(byId("more"));
}

function resultRow(intrinsic) {
  const { id, routes, summary, problem, isComposite, isWritten } = intrinsic;
  const { view } = list;
  const everywhere = buildOf({ ...view, target: "" }).outcomes(routes);
  const reach = view.target
    ? outcomeText(intrinsic, bestOutcome(routes, buildOf(view)), view.target)
    : reachText(intrinsic, everywhere);
  const notes = [problem && "illegal", isComposite && "composite", !isWritten && "on demand"];
  const tags = nodesOf(notes).map((note) => [classed("span", "tag", note), " "]);
  const row = element(
    "a",
    { href: `#${id}`, tabIndex: -1 },
    classed("span", "name", code(breakable(id))),
    classed("span", "summary", tags, prose(problem ?? summary)),
    element(
      "span",
      { className: "strip", role: "img", title: reach },
      stripMarks(everywhere, buildOf(view).outcomes(routes)),
    ),
    classed("span", "reach", reach),
  );
  return element("li", {}, row);
}

/** A run of equal marks is one element, so that the list is quick to draw. */
function stripMarks(everywhere, chosen) {
  const runs = [];
  for (const other of everywhere) {
    const own = chosen.find(({ chip }) => chip.sm === other.chip.sm);
    const outcome = own ?? other;
    const look = [!own, outcome.status, outcome.target?.replace(/^sm_\d+/, "")].join();
    if (runs.at(-1)?.look === look) runs.at(-1).count++;
    else runs.push({ look, outcome, isAside: !own, count: 1 });
  }
  return runs.map(({ outcome, isAside, count }) => {
    const node = mark(outcome, count);
    node.classList.toggle("aside", isAside);
    return node;
  });
}

const rowLinks = () => [...byId("rows").querySelectorAll("a")];

/** The list is one stop for Tab: the open row, or else the first. */
function markOpenRow(id) {
  list.openId = id;
  const rows = rowLinks();
  const open = rows.find((row) => row.hash === `#${id}`);
  for (const row of rows) {
    row.ariaCurrent = row === open ? "true" : null;
    row.tabIndex = row === (open ?? rows[0]) ? 0 : -1;
  }
}
