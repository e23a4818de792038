// Cards, architectures and targets, and which route each takes.
"use strict";

const STATUSES = ["native", "fallback", "refused"];

const cardKey = (name) =>
  name
    .toLowerCase()
    .replaceAll("_", " ")
    .replace(new RegExp(catalog.platform.card_filler, "g"), "");

/** All that can be chosen as a GPU. Each is a list of chips, with the targets that it allows. */
const hardwareChoices = cached(() => {
  const { chips } = catalog.platform;
  const architectures = Map.groupBy(chips, (chip) => chip.architecture);
  architectures.delete("");
  return [
    ...[...architectures].map(([name, own]) => ({ group: "Architectures", name, chips: own })),
    ...chips.toReversed().flatMap((chip) => {
      const group = `${chip.architecture} cards, sm_${chip.sm}`.trim();
      return chip.cards.map((name) => ({ group, name, chips: [chip], key: cardKey(name) }));
    }),
    ...chips.flatMap((chip) =>
      chip.targets.map((name) => ({
        group: "Targets",
        name,
        chips: [{ ...chip, targets: [name] }],
      })),
    ),
  ];
});

/** Takes what `--target` does, and any architecture. */
function hardwareNamed(text) {
  const name = text
    .trim()
    .toLowerCase()
    .replace(/^(?:(?:sm|compute)[_-]?)?(\d\d?)\.?(\d[af]?)$/, "sm_$1$2");
  const key = cardKey(text);
  const choices = hardwareChoices();
  return (
    choices.find((each) => each.name.toLowerCase() === name) ??
    choices.find((each) => each.key === key)
  );
}

const versionNumber = cached((version) =>
  version.split(".").reduce((major, minor) => major * 100 + Number(minor)),
);
const versionOrder = (left, right) => versionNumber(left) - versionNumber(right);

/** The chips and tools that a view's filters stand for. */
const buildOf = ({ target = "", cuda = "", ptx = "" }) => buildWith([target, cuda, ptx].join("\n"));

const buildWith = cached((key) => {
  const [target, cuda, ptx] = key.split("\n");
  const [newest] = [ptx, catalog.platform.toolkits[cuda]].filter(Boolean).sort(versionOrder);
  const chips = target ? hardwareNamed(target).chips : catalog.platform.chips;
  const build = { target, cuda, ptx: newest, chips };
  /** For a list of routes, what happens on each chip. */
  build.outcomes = cached((routes) => chips.map((chip) => outcomeOn(routes, chip, build)));
  return build;
});

/** A portable wrapper takes the first route that passes. The target is the plainest that has it. */
function outcomeOn(routes, chip, build) {
  for (const route of routes) {
    const { floors } = catalog.platform.gates[route.gate];
    const passes = (name) =>
      floors[name] &&
      !isDropped(name, build) &&
      (!build.ptx || versionOrder(floors[name], build.ptx) <= 0);
    const passing = chip.targets.filter(passes);
    const works = (name) =>
      oldestCuda(route, name, floors[name]) && !failureOf(route, name, build.cuda);
    const target = passing.find(works);
    if (target) {
      const status = route.name === "native" ? "native" : "fallback";
      return { chip, status, route, target, floor: floors[target] };
    }
    // The wrapper goes by the gate, and so would take this route although ptxas fails on it.
    if (passing.length) break;
  }
  return { chip, status: "refused", isDropped: chip.targets.every((t) => isDropped(t, build)) };
}

function isDropped(target, { ptx }) {
  const last = catalog.platform.targets[target].last_ptx;
  return Boolean(last && ptx) && versionOrder(ptx, last) > 0;
}

/** The best that any chip of a build does. */
function bestOutcome(routes, build) {
  const outcomes = build.outcomes(routes);
  return STATUSES.map((status) => outcomes.find((each) => each.status === status)).find(Boolean);
}
