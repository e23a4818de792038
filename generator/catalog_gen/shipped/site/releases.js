// What real releases of ptxas did, where that differs from the gates. This mirrors
// evidence/releases/verdicts.py.
"use strict";

/** The failures of the route itself. Those of some spellings become a spelling's own. */
const ownFailures = ({ failures }) => failures.filter(({ when }) => !when);

function failureOf(route, target, cuda) {
  const concerns = ({ releases, targets }) => releases.includes(cuda) && targets.includes(target);
  return route.failures.length ? ownFailures(route).find(concerns) : undefined;
}

/** The oldest CUDA release that has the PTX version and does not fail. Nothing if all do. */
function oldestCuda(route, target, floor) {
  const { ptx_versions: versions, triable, toolkits } = catalog.platform;
  const byTable = versions[floor].cuda;
  if (!route.failures.length) return byTable;
  const hasIt = (name) =>
    versionOrder(name, byTable) >= 0 && !isDropped(target, { ptx: toolkits[name] });
  const later = triable.filter(hasIt);
  const first = later.find((name) => !failureOf(route, target, name));
  return first === later[0] ? byTable : first;
}

/** The known faults that a build can meet. */
function faultsOf(intrinsic, { chips, cuda }) {
  const isIn = ({ first, last }) =>
    versionOrder(first, cuda) <= 0 && versionOrder(cuda, last ?? cuda) <= 0;
  const isMet = ({ targets }) =>
    chips.some((chip) => chip.targets.some((name) => targets.includes(name)));
  const faults = detailsOf(intrinsic).faults.map((name) => catalog.platform.faults[name]);
  return faults.filter((fault) => isMet(fault) && (!cuda || isIn(fault)));
}

/** Such as "11.8 to 12.3, 12.8". */
function releaseSpans(names) {
  const runs = [[]];
  for (const name of catalog.platform.triable) {
    if (names.includes(name)) runs.at(-1).push(name);
    else runs.push([]);
  }
  const span = (run) => (run.length > 1 ? `${run[0]} to ${run.at(-1)}` : run[0]);
  return runs.map(span).filter(Boolean).join(", ");
}
