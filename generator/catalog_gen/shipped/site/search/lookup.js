// Finds what a name, a statement or a call means. This mirrors project/lookup.py.
"use strict";

// No opcode comes near this, and every further word multiplies the spellings to try.
const LONGEST_OPCODE = 400;

/** What `resolve` takes the text for, and then the opcode's other forms. Illegal ones come last. */
function lookUp(text) {
  const meant = statementsIn(text.trim()).map((statement) => {
    const forms = formsOf(statement.name.toLowerCase());
    const fitting = bestFitting(
      forms.filter((each) => !each.problem),
      statement,
    );
    // A correction inherits the bare name of the form that it replaces.
    const bare = fitting.filter((each) => /^(_v\d+)?$/.test(each.suffix));
    return [...bare.sort((a, b) => a.suffix.localeCompare(b.suffix)), ...fitting, ...forms];
  });
  const found = [...meant.flatMap((forms) => forms.slice(0, 1)), ...meant.flat()];
  return found.length ? [...new Set(found)] : calledIn(text);
}

/** The one intrinsic of an id or ABI id, or each form of an opcode. */
function formsOf(name) {
  if (byName().has(name)) return [byName().get(name)];
  if (name.length > LONGEST_OPCODE) return [];
  const flat = name.includes(".") ? [] : withFlatId(name);
  const [intrinsics, spellings] = flat.length ? [[], flat] : withOpcode(name);
  // A catalog may hold an opcode both with and without a default.
  const sorted = (opcode) => opcode.toLowerCase().split(".").sort().join();
  const same = intrinsics.filter((each) => sorted(each.opcode) === sorted(name));
  // Where several spellings are one instruction, the most explicit stands for all.
  const length = (each) => Object.keys(each.chosen).length;
  const legal = spellings.filter((each) => !each.problem).sort((a, b) => length(b) - length(a));
  const others = legal.filter((each) => !intrinsics.some(({ suffix }) => suffix === each.suffix));
  const bySuffix = [...Map.groupBy(others, (each) => each.suffix).values()].map(([first]) => first);
  const forms = [...(same.length ? same : intrinsics), ...bySuffix];
  return forms.length ? forms : spellings.slice(0, 1);
}

/** The wrapper that a line of C++, Rust, Python or MLIR calls, with its qualifiers. */
function calledIn(text) {
  if (!/::|[.(]|_abi_v1_/.test(text)) return [];
  const names = (text.toLowerCase().match(/\w+/g) ?? []).map((name) =>
    name.replace(/^\w*_abi_v1_/, ""),
  );
  const isName = (name) =>
    /_|^i\d+$/.test(name) || text.endsWith(`::${name}`) || text.includes(`${name}(`);
  const [called] = [...new Set(names)].filter(isName).slice(0, 20).flatMap(formsOf);
  if (!called || called.base) return called ? [called] : [];
  const code = `_${idOf(text)
    .replace(called.id, "")
    .replace(/[^a-z0-9]+/g, "_")}_`;
  return [withQualifiers(called, (word) => code.includes(`_${idOf(word)}_`))];
}

/** The spelling with the words that are wanted, if they are legal together. */
function withQualifiers(base, isWanted) {
  const choices = Object.entries(base.qualifiers.words).map(([name, all]) => [
    name,
    all.findLast(isWanted),
  ]);
  const spelling = spell(base, Object.fromEntries(choices.filter(([, word]) => word)));
  return spelling.problem ? base : spelling;
}
