// What only an intrinsic's own page needs. A family's file is read when that is first asked for.
"use strict";

const detailTables = new Map();

function addDetails(table) {
  detailTables.set(table.family, table);
}

/** Thrown to `withDetails`, which reads the family's file and starts its work again. */
class Unread extends Error {
  constructor(family) {
    super(`site/families/${family}.js could not be read`);
    this.family = family;
  }
}

/** What `work` gives, which may call `detailsOf`. It may run several times. */
async function withDetails(work) {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Unread)) throw error;
      await readDetails(error.family);
      if (!detailTables.has(error.family)) throw error;
    }
  }
}

const readDetails = cached(
  (family) =>
    new Promise((done) => {
      const script = { src: `site/families/${family}.js`, onload: done, onerror: done };
      document.head.append(Object.assign(document.createElement("script"), script));
    }),
);

function detailsOf({ family, position, syntax }) {
  const table = detailTables.get(family);
  if (!table) throw new Unread(family);
  const [asm, signature, facts, evidence, ...fragments] = table.pages[position];
  const [effects, safe, safety, noRoute, notes, section, module, unobservable, faults, lacking] =
    table.facts[facts];
  const operand = (at) => {
    const value = table.values[at];
    const note = phrased(table, entry(notes, value.name) ?? []);
    return { ...value, note, types: table.types[value.types] };
  };
  const [results, taken] = table.signatures[signature].map((side) => side.map(operand));
  return {
    results,
    taken,
    // `$0..$3` stands for four slots.
    asm: phrased(table, asm)
      .replaceAll("`", syntax)
      .replace(/\$(\d+)\.\.\$(\d+)/g, (_, first, last) =>
        Array.from({ length: last - first + 1 }, (_, n) => `$${Number(first) + n}`).join(", "),
      ),
    effects,
    safe,
    safety: phrased(table, safety),
    noRoute: phrased(table, noRoute),
    section,
    module,
    unobservable,
    faults,
    lacking: table.lacking[lacking],
    // In the order of the intrinsic's `routes`.
    routes: table.evidence[evidence].map(([uses, seen]) => ({
      uses,
      observations: seen.map((n) => table.observations[n]),
    })),
    fragments: fragments.map((n) => table.fragments[n]),
  };
}

/** The operand of each `$n` in the asm, with the name of its part there. */
function slotsOf({ results, taken }) {
  return [...results, ...taken].flatMap((value) => {
    const { name, count, carrier } = value;
    const whole = count ? Array.from({ length: count }, (_, n) => `${name}[${n}]`) : [name];
    const parts = carrier === "u128" ? whole.flatMap((n) => [`${n}.lo`, `${n}.hi`]) : whole;
    return parts.map((part) => ({ part, value }));
  });
}
