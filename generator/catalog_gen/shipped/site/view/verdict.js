// Whether the user's GPU and CUDA release have an intrinsic, in a sentence.
"use strict";

const toolsText = ({ cuda, ptx }) =>
  nodesOf([cuda && `CUDA ${cuda}`, ptx && `PTX ${ptx}`]).join(" and ");

/** A composite has no instruction to fall back from. */
const statusText = ({ isComposite }, status) =>
  isComposite && status === "fallback" ? "portable" : status;

function outcomeText(intrinsic, { status }, hardware) {
  return capitalised(
    `${status === "refused" ? "not" : statusText(intrinsic, status)} on ${hardware}`,
  );
}

/** What happens on every chip, in a few words. */
function reachText(intrinsic, everywhere) {
  // A chip's former name would only break up the ranges, unless nothing else has the intrinsic.
  const current = everywhere.filter(
    ({ chip, isDropped }) => !isDropped && !catalog.platform.renamed[`sm_${chip.sm}`],
  );
  const outcomes = current.some(({ route }) => route) ? current : everywhere;
  const runs = [];
  outcomes.forEach(({ status, target }, n) => {
    if (status !== outcomes[n - 1]?.status) runs.push({ status, targets: [] });
    runs.at(-1).targets.push(target);
  });
  const span = ({ targets }) =>
    targets.length > 2 ? `${targets[0]} to ${targets.at(-1)}` : targets.join(", ");
  const where = (status) => {
    const own = runs.filter((run) => run.status === status);
    const isOpenEnded = own[0] === runs.at(-1) && own[0].targets.every((name) => /\d$/.test(name));
    const text = isOpenEnded ? `from ${own[0].targets[0]}` : `on ${own.map(span).join(", ")}`;
    return own.length > 0 && `${statusText(intrinsic, status)} ${text}`;
  };
  return capitalised(nodesOf(["native", "fallback"].map(where)).join("; ") || "on no target");
}

/** The answer for the chosen hardware, or else where the intrinsic is in a few words. */
function verdictParts(intrinsic, view) {
  const { routes } = intrinsic;
  const tools = toolsText(view);
  const outcomes = buildOf(view).outcomes(routes);
  const line = (outcome, ...text) => paragraph(mark(outcome), element("span", {}, text));
  if (!view.target) {
    const text = `${reachText(intrinsic, outcomes)}${tools && `, with ${tools}`}.`;
    return element("div", { id: "verdict" }, line(bestOutcome(routes, buildOf(view)), text));
  }
  const verdict = (outcome) => {
    const name = outcomes.length > 1 ? `sm_${outcome.chip.sm}` : view.target;
    const heading = element(
      "b",
      {},
      outcomeText(intrinsic, outcome, name),
      tools && ` with ${tools}`,
      ". ",
    );
    return line(outcome, heading, remedyParts(intrinsic, outcome, view));
  };
  return element("div", { id: "verdict" }, outcomes.map(verdict));
}

/** A target with the releases that can build a route for it. */
function buildText({ route, target, floor }) {
  const { ptx_versions: versions, targets } = catalog.platform;
  const last = versions[targets[target].last_ptx];
  const releases = `from CUDA ${oldestCuda(route, target, floor)}${last ? ` to ${last.cuda}` : ""}`;
  return [code(target), `, ${releases} (PTX\u00a0${floor})`];
}

/** Where ptxas is known to go wrong. With hardware or a release chosen, only what that can meet. */
function warningParts(intrinsic, view) {
  const build = buildOf(view);
  const targets = build.chips.flatMap((chip) => chip.targets);
  const isMet = (failure) =>
    failure.targets.some((name) => targets.includes(name)) &&
    (!view.cuda || failure.releases.includes(view.cuda));
  const failures = intrinsic.routes.flatMap((route) =>
    ownFailures(route)
      .filter(isMet)
      .map((each) => failureText(each, route)),
  );
  const faults = faultsOf(intrinsic, build).map(({ text, advice }) => [
    prose(text),
    ". ",
    prose(capitalised(advice)),
    ".",
  ]);
  const warning = (title) => (text) => classed("p", "note fault", element("b", {}, title), text);
  return element(
    "div",
    { id: "warnings" },
    faults.map(warning("Known fault: ")),
    failures.map(warning("Seen to fail: ")),
  );
}

function failureText({ when, how, releases, targets }, { name }) {
  const words = (terms) =>
    terms.map(([key, all]) => all.map((word) => (word ? `.${word}` : `no ${key}`)).join(" or "));
  const spellings = when && (words(Object.entries(when)).join(" with ") || "its other spellings");
  const what = spellings || (name === "native" ? "it" : `the fallback ${name}`);
  return [`ptxas ${releaseSpans(releases)} ${how} ${what} for `, code(targets.join(" ")), "."];
}

/** How to build for a chip, and what else would give it more: a suffix, a release or a name. */
function remedyParts(intrinsic, outcome, view) {
  const { routes } = intrinsic;
  const { status, chip, route } = outcome;
  const { chips, renamed } = catalog.platform;
  const { targets } = chips.find(({ sm }) => sm === chip.sm);
  const formerly = Object.keys(renamed).filter((old) => targets.includes(renamed[old]));
  const renamedChip = {
    targets: chips.flatMap((each) => each.targets).filter((name) => formerly.includes(name)),
  };
  const [best] = [
    outcomeOn(routes, renamedChip, buildOf(view)),
    outcomeOn(routes, { targets }, buildOf({})),
  ].filter((other) => STATUSES.indexOf(other.status) < STATUSES.indexOf(status));
  const length = route && counted(route.instructions, "instruction");
  return [
    status === "native" && ["Compile for ", buildText(outcome), ". "],
    status === "fallback" && [`The portable name takes ${length} on `, buildText(outcome), ". "],
    best && [
      `The ${best.status === "native" ? "instruction" : "portable name"} needs `,
      buildText(best),
      ".",
    ],
    status === "refused" && !best && `${reachText(intrinsic, buildOf({}).outcomes(routes))}.`,
  ];
}
