// Holds what platform.js and the family files hand over, and answers questions about it.
"use strict";

const catalog = { platform: null, intrinsics: [], byName: new Map() };

function setPlatform(platform) {
  catalog.platform = platform;
}

/** A family stores each repeated part once, in `shared`, and its rows give the positions. */
function addFamily({ family, shared, rows }) {
  for (const [id, abi, opcode, summary, asm, ...positions] of rows) {
    const [shape, facts, routes, fragments] = positions.map((position) => shared[position]);
    const text = `${id} ${opcode} ${abi} ${family} ${summary}`.toLowerCase();
    const intrinsic = { id, abi, opcode, summary, asm, family, shape, routes, fragments, text };
    Object.assign(intrinsic, facts);
    catalog.intrinsics.push(intrinsic);
    catalog.byName.set(id, intrinsic).set(abi, intrinsic);
  }
}

function versionNumber(version) {
  const [major, minor] = version.split(".").map(Number);
  return major * 100 + minor;
}

/** The route that a portable wrapper takes, and its PTX floor. No `ptx` means the newest. */
function routeOn(intrinsic, target, ptx) {
  for (const route of intrinsic.routes) {
    const floor = catalog.platform.gates[route.gate].floors[target];
    if (floor && (!ptx || versionNumber(floor) <= versionNumber(ptx))) {
      return { status: route.name === "native" ? "native" : "fallback", floor };
    }
  }
  return { status: "refused" };
}

/** Every word must occur. A type may be given by an alias. Exact names come first. */
function search({ q, family, target, ptx, route }) {
  const aliases = new Map(Object.entries(catalog.platform.aliases));
  const query = q.trim().toLowerCase();
  const words = query.split(/\s+/).map((word) => [word, aliases.get(word) ?? word]);
  const targets = target ? [target] : catalog.platform.targets;
  const wanted = route ? [route] : ["native", "fallback"];
  const found = catalog.intrinsics.filter(
    (each) =>
      (!family || each.family === family) &&
      words.every((spellings) => spellings.some((word) => each.text.includes(word))) &&
      targets.some((name) => wanted.includes(routeOn(each, name, ptx).status)),
  );
  const isExact = (each) => [each.id, each.abi, each.opcode.toLowerCase()].includes(query);
  return [...found.filter(isExact), ...found.filter((each) => !isExact(each))];
}
