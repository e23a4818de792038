// How well each intrinsic answers the terms of a question. A lower score is better.
"use strict";

// What a phrase means scores its pattern's position, which is better than all but the first here.
const SCORES = {
  mnemonic: 0,
  name: 10,
  family: 12,
  qualifier: 14,
  start: 20,
  summary: 30,
  part: 40,
};
// Small, since whole numbers are much quicker than Infinity.
const NO_MATCH = 1000;

const asWords = (text) => `_${text.toLowerCase().replace(/[^a-z0-9]+/g, "_")}_`;
const idPart = cached(asWords);
const qualifierWords = cached(({ words }) => asWords(Object.values(words).flat().join(" ")));

const phraseWords = cached(({ phrases }) => phrases.map(asWords));

/** A stable sort that is quick for many items with few different numbers. */
function inOrderOf(items, numberOf) {
  const groups = [...Map.groupBy(items, numberOf)].sort(([a], [b]) => a - b);
  return [].concat(...groups.map(([, group]) => group));
}

/** Every intrinsic, in the order that settles ties: the plainest of a family first. */
const searchIndex = cached(() => {
  const { intrinsics, families, platform } = catalog;
  const lengths = platform.pieces.map((piece) => idOf(filled(piece, {})).split("_").length - 1);
  const places = new Map(families.map((family, n) => [family, n]));
  const orderOf = ({ isWritten, family, pieces }) =>
    (places.get(family) + !isWritten * families.length) * 100 +
    pieces.reduce((sum, n) => sum + lengths[n], 0);
  const found = inOrderOf(intrinsics, orderOf);
  // So that the first pass does not have to read them.
  found.forEach(({ listing }) => phraseWords(listing));
  return { found, scores: found.map(() => 0), key: "" };
});

// What the last question's first term left, then its second, and so on. Typing changes only the end.
let lastSteps = [];

/** The intrinsics that match every term, and the sum of the scores of each. */
function scored(terms) {
  const steps = [searchIndex()];
  for (const term of terms) {
    const key = `${steps.at(-1).key} ${term.text} ${term.side}`;
    const last = lastSteps[steps.length];
    steps.push(last?.key === key ? last : narrowed(steps.at(-1), scorer(term), key));
  }
  lastSteps = steps;
  return steps.at(-1);
}

function narrowed(before, scoreOf, key) {
  const after = { found: [], scores: [], key };
  before.found.forEach((intrinsic, n) => {
    const score = scoreOf(intrinsic);
    if (score >= NO_MATCH) return;
    after.found.push(intrinsic);
    after.scores.push(before.scores[n] + score);
  });
  return after;
}

/** The intrinsics that match every term, the best first, each with the qualifiers that were named. */
function ranked(terms) {
  if (!terms.length) return [];
  const typed = terms.map(({ text }) => asWords(text));
  const named = cached((all) => typed.filter((word) => qualifierWords(all).includes(word)));
  const spelled = (intrinsic) => {
    const wanted = named(intrinsic.qualifiers).filter(
      (word) => !`_${intrinsic.id}_`.includes(word),
    );
    if (!wanted.length) return intrinsic;
    const spelling = withQualifiers(intrinsic, (word) => wanted.includes(idPart(word)));
    return byName().has(spelling.id) ? intrinsic : spelling;
  };
  const { found, scores } = scored(terms);
  const sorted = inOrderOf(found, (_, n) => scores[n]);
  return sorted.map((each) => (named(each.qualifiers).length ? spelled(each) : each));
}

function scorer({ text, patterns, side }) {
  if (/[*?]/.test(text))
    return patternScorer(
      [`${idOf(text)}*`, `*${idOf(text)}*`].map((each) => each.replace(/\*+/g, "*")),
    );
  if (side !== undefined) {
    const fit = firstFit(patterns);
    const rank = cached((type) => fit(`_${type}`));
    return ({ kind: { converts } }) => (converts.length ? rank(converts[side]) : NO_MATCH);
  }
  const hardware = /[a-z]\d|\d{4}|^sm_|^[a-z]+$/.test(text) && hardwareNamed(text);
  if (!hardware && !patterns.length) return textScorer(text, false);
  const meant = hardware ? hardwareScorer(hardware) : patternScorer(patterns);
  const asText = textScorer(text, true);
  return (intrinsic) => {
    const score = meant(intrinsic);
    return score < NO_MATCH ? score : asText(intrinsic);
  };
}

/** A function that gives the position of the first pattern that a name fits. */
function firstFit(patterns) {
  // A name that lacks a pattern's longest piece is spared the slow match.
  const pieces = patterns.map((each) => each.split(/[*?]/).sort((a, b) => b.length - a.length)[0]);
  return (name) => {
    for (let n = 0; n < patterns.length; n++) {
      if (name.includes(pieces[n]) && fitsPattern(patterns[n], name)) return n;
    }
    return NO_MATCH;
  };
}

function patternScorer(patterns) {
  const fit = firstFit(patterns);
  const ofFamily = cached(fit);
  return ({ id, family }) => Math.min(fit(id), ofFamily(family));
}

function hardwareScorer({ name }) {
  const build = buildOf({ target: name });
  const scores = { native: 0, fallback: SCORES.name, refused: NO_MATCH };
  const scoreOf = cached((routes) => scores[bestOutcome(routes, build).status]);
  return ({ routes }) => scoreOf(routes);
}

/** A word with a meaning of its own must occur whole: "tma" is no part of `stmatrix`. */
function textScorer(text, isWhole) {
  const word = `_${idOf(text)
    .replace(/[^a-z0-9]+/g, "_")
    .replace(/^_|_$/g, "")}_`;
  const start = isWhole ? word : word.slice(0, -1);
  const bare = word.slice(1, -1);
  if (!bare) return () => NO_MATCH;
  const scoreIn = (words, score) =>
    words.includes(word) ? score : words.includes(start) ? SCORES.summary : NO_MATCH;
  const ofQualifiers = cached((all) => scoreIn(qualifierWords(all), SCORES.qualifier));
  // A family's summaries are made of few phrases, each of which is read once.
  const ofListing = cached((listing) => ({
    score: scoreIn(idPart(listing.family), SCORES.family),
    hits: phraseWords(listing).map((words) => words.includes(start)),
  }));
  const inName = (id) => {
    let best = NO_MATCH;
    for (let at = id.indexOf(bare); at >= 0; at = id.indexOf(bare, at + 1)) {
      const end = at + bare.length;
      const isStart = at === 0 || id[at - 1] === "_";
      if (isStart && (end === id.length || id[end] === "_"))
        return at ? SCORES.name : SCORES.mnemonic;
      if (!isWhole) best = Math.min(best, isStart ? SCORES.start + (at > 0) : SCORES.part);
    }
    return best;
  };
  return ({ id, abi, listing, position, qualifiers }) => {
    const { score, hits } = ofListing(listing);
    const best = Math.min(inName(id), score, ofQualifiers(qualifiers));
    if (best <= SCORES.summary) return best;
    const row = listing.rows[position];
    for (let n = 1; n < row.length; n++) if (hits[row[n]]) return SCORES.summary;
    return !isWhole && abi.startsWith(bare) ? SCORES.summary : best;
  };
}
