// What a question that finds nothing may have meant.
"use strict";

const knownWords = cached(() => {
  const { phrases, aliases, identifiers, pieces } = catalog.platform;
  const names = [phrases, aliases, identifiers].flatMap(Object.keys);
  const text = [...names, ...catalog.families, ...pieces.map((each) => filled(each, {}))].join(" ");
  return new Set(text.toLowerCase().match(/[a-z]{4,}/g));
});

/** Other questions to try: with its unfinished last phrase completed, or with its slips mended. */
function guessesFor(question) {
  const text = question.toLowerCase();
  const words = text.split(/\s+/);
  const completed = words.slice(-4).flatMap((_, n, last) => {
    const start = last.slice(n).join(" ");
    const phrase =
      start.length > 2 && Object.keys(catalog.platform.phrases).find((p) => p.startsWith(start));
    return phrase ? [[...words.slice(0, n - last.length), phrase].join(" ")] : [];
  });
  // Short words and digits are left alone: there, one keystroke makes another instruction.
  const mend = (word) =>
    knownWords().has(word) ? word : ([...knownWords()].find((w) => isSlip(word, w)) ?? word);
  return [...completed, text.replace(/[a-z]{5,}/g, mend)].filter((guess) => guess !== text);
}

/** Whether one letter is wrong, missing or extra, or two are swapped. */
function isSlip(typed, word) {
  const at = [...typed, ""].findIndex((letter, n) => letter !== word[n]);
  const [wrong, right] = [typed.slice(at), word.slice(at)];
  const swapped = wrong[1] + wrong[0] + wrong.slice(2);
  return (
    [wrong.slice(1), wrong].some((rest) => [right.slice(1), right].includes(rest)) ||
    swapped === right
  );
}
