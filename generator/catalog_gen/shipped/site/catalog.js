// Holds what index.js hands over. This script comes first. The others
// only define things, so their order does not matter, and index.html calls `start` after the data.
"use strict";

const catalog = { platform: null, families: [], intrinsics: [] };

/** `table[key]`, unless only the prototype has that key, as it has "constructor". */
const entry = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);

/** A function of one argument that remembers its answers. */
function cached(compute) {
  const answers = new Map();
  return (key) => {
    if (!answers.has(key)) answers.set(key, compute(key));
    return answers.get(key);
  };
}

const idOf = (opcode) =>
  opcode
    .toLowerCase()
    .replace("%", "sreg_")
    .replace(/\.|::?/g, "_");
const filled = (text, chosen) =>
  text.replace(/\{\.(\w+)\}/g, (_, name) => (entry(chosen, name) ? `.${chosen[name]}` : ""));
const phrased = (table, phrases) => phrases.map((n) => table.phrases[n]).join(" ");

/** Of thousands, few are ever shown, so their texts are put together only when asked for. */
class Intrinsic {
  constructor(id, abi, pieces, listing, position, kind) {
    this.id = id;
    this.abi = abi;
    this.pieces = pieces;
    this.listing = listing;
    this.position = position;
    this.kind = kind;
    this.routes = kind.routes;
  }

  /** The same intrinsic with qualifiers chosen. */
  spelled(fields) {
    const { id, abi, pieces, listing, position, kind } = this;
    return Object.assign(new Intrinsic(id, abi, pieces, listing, position, kind), fields);
  }

  get syntax() {
    return this.#nameParts()[0];
  }

  get suffix() {
    return this.#nameParts()[1] ?? "";
  }

  get opcode() {
    return filled(this.syntax, this.chosen ?? {});
  }

  get family() {
    return this.listing.family;
  }

  get summary() {
    return phrased(this.listing, this.listing.rows[this.position].slice(1));
  }

  get qualifiers() {
    return this.kind.qualifiers;
  }

  get isWritten() {
    return this.kind.isWritten;
  }

  get isComposite() {
    return this.kind.routes[0].name !== "native";
  }

  #nameParts() {
    const { pieces } = catalog.platform;
    return this.pieces.reduce((text, n) => text + pieces[n], "").split(" ");
  }
}

/** A family stores each repeated part once, and its rows give the positions. */
function setCatalog({ families, listings, ...platform }) {
  catalog.platform = platform;
  catalog.families = Object.keys(families);
  const ids = platform.pieces.map((piece) => idOf(filled(piece, {})).replace(" ", ""));
  for (const family of catalog.families) {
    const listing = { family, ...listings[family] };
    const kinds = kindsIn(listing);
    Object.keys(families[family]).forEach((abi, position) => {
      const pieces = families[family][abi];
      const id = platform.adopted?.[abi] ?? pieces.reduce((text, n) => text + ids[n], "");
      const kind = kinds[listing.rows[position][0]];
      catalog.intrinsics.push(new Intrinsic(id, abi, pieces, listing, position, kind));
    });
  }
}

/** The intrinsics of a kind share their list of routes, so an answer about one serves them all. */
function kindsIn(listing) {
  const routes = listing.routes.map(([name, gate, instructions, levels, trials]) => {
    const [tried, failed] = listing.trials[trials];
    const failures = failed.map(([when, how, releases, targets]) => ({
      when: when && Object.fromEntries(when),
      how,
      releases,
      targets,
    }));
    return { name, gate, instructions, levels, tried, failures };
  });
  return listing.kinds.map(([qualifiers, own, isWritten, converts]) => ({
    qualifiers: listing.qualifiers[qualifiers],
    routes: own.map((n) => routes[n]),
    isWritten,
    converts,
  }));
}

/** By id and by ABI id. */
const byName = cached(() => {
  const all = new Map();
  for (const each of catalog.intrinsics) all.set(each.id, each).set(each.abi, each);
  return all;
});
