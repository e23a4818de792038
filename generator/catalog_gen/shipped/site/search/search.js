// Answers the search box and the filters.
"use strict";

// Longer than any statement. Reading pasted text takes more than linear time.
const LONGEST_QUESTION = 5000;

const hasLevel = (route, level) => route.levels.includes(level);
const EVIDENCE_FILTERS = {
  executed: { title: "Ran on a GPU", passes: (route) => hasLevel(route, "executed") },
  oracle: { title: "Matches an oracle", passes: (route) => hasLevel(route, "oracle") },
  selected: { title: "Compiled by LLVM or NVVM", passes: (route) => hasLevel(route, "selected") },
  unchecked: {
    title: "Result not checked",
    passes: (route) => !hasLevel(route, "executed") && !hasLevel(route, "oracle"),
  },
};

/** What the words describe. If they start an opcode, only that mnemonic's, the shortest first. */
function described(text) {
  const found = ranked(termsOf(text));
  const [, mnemonic] = text.toLowerCase().match(/^(\w+)\.\S*$/) ?? [];
  if (!byFirstPart().has(mnemonic)) return found;
  const start = idOf(text);
  const own = found.filter(({ id }) => id === mnemonic || id.startsWith(`${mnemonic}_`));
  const lengthOf = ({ id }) => (id.startsWith(start) ? id.split("_").length : Infinity);
  return inOrderOf(own, lengthOf);
}

/** `exact` holds what the text names. `all` starts with those, and goes on with what it describes. */
function matching(text) {
  if (!text) return { exact: [], all: catalog.intrinsics };
  const isCode = /[;"'`,({[@$]|\w::\w+::|\S\.\S.*\s\S/.test(text);
  const named = lookUp(text);
  // "ld acquire gpu u32" is an opcode too.
  const exact = named.length || isCode ? named : formsOf(text.toLowerCase().replace(/\s+/g, "."));
  // Of code, only the opcode or the function's own name says what is wanted.
  const [statement] = statementsIn(text);
  const name = statement?.name.replace(/^(\w+::)+|^ptx\./, "") ?? "";
  let found = isCode && exact.length ? [] : described(text);
  if (!found.length && !exact.length && name && name !== text && (isCode || !/\s/.test(text))) {
    found = described(name);
  }
  if (!exact.length) return { exact, all: found };
  return { exact, all: exact.concat(found.filter(({ id }) => !exact.some((e) => e.id === id))) };
}

/** As `matching`, or else the same for a `guess` at what was meant. */
function answerTo(question) {
  const text = question.trim().slice(0, LONGEST_QUESTION);
  const answer = matching(text);
  for (const guess of answer.all.length ? [] : guessesFor(text)) {
    const other = matching(guess);
    if (other.all.length) return { ...other, guess };
  }
  return answer;
}

/** The answer under a view's filters. `families` counts what each would show, the best first. */
function search(view) {
  const { exact, all, guess } = answerTo(view.q);
  const build = buildOf(view);
  const passesFilters = cached((routes) => {
    const wanted = view.route ? [view.route] : ["native", "fallback"];
    const outcomes = build.outcomes(routes).filter(({ status }) => wanted.includes(status));
    // Running a fallback says nothing about the instruction, so only the routes in view count.
    const inView =
      view.target || view.route
        ? outcomes.map(({ route }) => route ?? routes[0])
        : routes.slice(0, 1);
    return (
      outcomes.length > 0 &&
      (!view.evidence || inView.filter(Boolean).some(EVIDENCE_FILTERS[view.evidence].passes))
    );
  });
  // Whoever names an instruction wants to learn that their GPU lacks it.
  const kept = view.route || view.evidence ? [] : exact;
  const isFiltered = [view.target, view.cuda, view.ptx, view.route, view.evidence].some(Boolean);
  const passing = isFiltered
    ? all.filter((each) => passesFilters(each.routes) || kept.includes(each))
    : all;
  const families = new Map();
  if (view.q)
    for (const { family } of passing) families.set(family, (families.get(family) ?? 0) + 1);
  const found = view.family ? passing.filter((each) => each.family === view.family) : passing;
  return { found, guess, hidden: all.length - found.length, families: [...families] };
}
