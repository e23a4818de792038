// Opcodes and their spellings. This mirrors `Platform.spelling` and gates/spellings.py.
"use strict";

const hasQualifiers = cached(({ words }) => Object.keys(words).length > 0);
const applies = ({ when }, chosen) =>
  Object.entries(when).every(([name, words]) => words.includes(entry(chosen, name) ?? ""));

/** What was observed of the bare instruction is not shown as a spelling's own. */
const routesWithGate = cached((route) => cached((gate) => [{ ...route, gate, levels: [] }]));

function spelledRoutes(route, gate, chosen) {
  const routes = routesWithGate(route)(gate);
  if (!route.failures.length) return routes;
  const own = route.failures.filter((failure) => !failure.when || applies(failure, chosen));
  return [{ ...routes[0], failures: own.map((failure) => ({ ...failure, when: null })) }];
}

/** It has all that an intrinsic has, a `base`, and a `problem` if its words are illegal together. */
function spell(base, chosen) {
  if (!Object.keys(chosen).length) return base;
  const { excluded, needs } = base.qualifiers;
  const opcode = filled(base.syntax, chosen);
  const problem = excluded.find((rule) => applies(rule, chosen))?.reason;
  const gate = needs
    .filter((need) => applies(need, chosen))
    .reduce((name, need) => catalog.platform.narrowed[name][need.gate], base.routes[0].gate);
  const routes = problem ? [] : spelledRoutes(base.routes[0], gate, chosen);
  return base.spelled({ id: idOf(opcode) + base.suffix, routes, base, chosen, problem });
}

/** Every spelling whose words are all wanted, legal or not. */
function spellingsWith(base, isWanted) {
  let choices = [{}];
  for (const [name, words] of Object.entries(base.qualifiers.words)) {
    const wanted = words.filter((word) => isWanted(word, name));
    choices = choices.flatMap((chosen) => [
      chosen,
      ...wanted.map((w) => ({ ...chosen, [name]: w })),
    ]);
  }
  return choices.slice(1).map((chosen) => spell(base, chosen));
}

/** In lower case, with `shared` for `shared::cta` and the like. */
function plainWords(opcode) {
  const { synonyms, not_synonyms: exceptions } = catalog.platform.grammar;
  const words = opcode.toLowerCase().split(".");
  const isLiteral = (word) =>
    entry(exceptions, word)?.some((needed) => needed.every((each) => words.includes(each)));
  const meaning = (word) => (isLiteral(word) ? word : (entry(synonyms, word) ?? word));
  return words.flatMap((word) => meaning(word).split("."));
}

function withoutDefaults(words) {
  const { shorthands, choices } = catalog.platform.grammar;
  const [mnemonic, ...modifiers] = words;
  const fits = ([needed]) => needed.every((word) => words.includes(word));
  const [, defaults = [], isPaired] = entry(shorthands, mnemonic)?.find(fits) ?? [];
  if (isPaired && !defaults.every((word) => modifiers.includes(word))) return words;
  const choice = (word) => entry(choices, word) ?? word.replace(/::[^:]*$/, "");
  // Beside a rival, a default makes the opcode invalid, and not that rival's.
  const isAlone = (word) =>
    modifiers.filter((other) => choice(other) === choice(word)).length === 1;
  return [mnemonic, ...modifiers.filter((word) => !(defaults.includes(word) && isAlone(word)))];
}

/** Equal for every spelling of one opcode. Only types, layouts and spaces have a fixed order. */
function spellingKey(opcode) {
  const { types, spaces, grammar } = catalog.platform;
  const [mnemonic, ...modifiers] = withoutDefaults(plainWords(opcode));
  const [free, ...ordered] = [[], [], [], []];
  for (const word of modifiers) {
    const kinds = [entry(types, word), grammar.layouts.includes(word), entry(spaces, word)];
    (ordered[kinds.findIndex(Boolean)] ?? free).push(word);
  }
  return [mnemonic, ...free.sort(), ...ordered.flat()].join(".");
}

/** The words of a piece of a name, without its qualifiers or suffix. */
const pieceWords = cached((n) =>
  plainWords(filled(catalog.platform.pieces[n], {}).split(" ")[0]).filter(Boolean),
);
const byFirstPart = cached(() => {
  const firstPart = cached((n) => idOf(filled(catalog.platform.pieces[n], {})).split(/[_ ]/)[0]);
  return Map.groupBy(catalog.intrinsics, (each) => firstPart(each.pieces[0]));
});

const defaultsOf = (mnemonic) =>
  entry(catalog.platform.grammar.shorthands, mnemonic)?.flatMap(([, each]) => each) ?? [];

/** The intrinsics of a mnemonic that an opcode with these words might be. */
function candidates(words) {
  const names = [words[0], ...Object.keys(catalog.platform.grammar.synonyms)];
  const firstParts = names
    .filter((n) => n === words[0] || plainWords(n)[0] === words[0])
    .map((n) => idOf(n).split("_")[0]);
  // A piece is read alone, so its synonyms may count where those of the whole opcode do not.
  const possible = new Set([...words, ...words.flatMap(plainWords), ...defaultsOf(words[0])]);
  const isPossible = cached((piece) => pieceWords(piece).every((word) => possible.has(word)));
  const fits = ({ pieces }) => pieces.every(isPossible);
  return [...new Set(firstParts)].flatMap((part) => byFirstPart().get(part)?.filter(fits) ?? []);
}

/** The intrinsics that have this opcode, and the spellings that do, legal or not. */
function withOpcode(opcode) {
  const key = spellingKey(opcode);
  const words = key.split(".");
  const near = candidates(words);
  const spellings = near.flatMap((base) => {
    // One of a pair of defaults counts while it is alone.
    const known = [...spellingKey(base.opcode).split("."), ...defaultsOf(words[0])];
    const added = (word, name) => spellingKey(filled(base.syntax, { [name]: word })).split(".");
    const fits = (word, name) =>
      added(word, name).every((w) => known.includes(w) || words.includes(w));
    return spellingsWith(base, fits);
  });
  return [near, spellings].map((all) => all.filter((each) => spellingKey(each.opcode) === key));
}

/** The spellings that have this flat id, legal or not. */
function withFlatId(id) {
  const parts = new Set(id.split("_"));
  return (byFirstPart().get(id.split("_")[0]) ?? [])
    .filter((each) => hasQualifiers(each.qualifiers))
    .filter((each) => each.id.split("_").every((part) => parts.has(part)))
    .flatMap((base) => spellingsWith(base, (word) => `${id}_`.includes(`_${idOf(word)}_`)))
    .filter((each) => each.id === id);
}
