// A function that calls an intrinsic, in each language. The tests compile what this writes.
"use strict";

/** In the order of an operand's `types`. `emit` is what `generate --emit` calls each. */
const LANGUAGES = {
  cpp: { title: "C++", emit: "cuda", write: (call) => cppExample(call) },
  rust: { title: "Rust", emit: "rust", write: (call) => rustExample(call) },
  triton: { title: "Triton", emit: "python", write: (call) => pythonExample(call, "triton") },
  cute: { title: "CuTe DSL", emit: "python", write: (call) => pythonExample(call, "cute") },
  numba: { title: "Numba", emit: "python", write: (call) => pythonExample(call, "numba") },
  mlir: { title: "MLIR", emit: "mlir", write: (call) => mlirExample(call) },
};
const LINE_WIDTH = 80;

const typeIn = (language, { types }) => types[Object.keys(LANGUAGES).indexOf(language)];
const whyLacking = (language, { lacking }) => lacking[Object.keys(PYTHON_HOSTS).indexOf(language)];
/** Whether it is a descriptor's field whose values have names. */
const isNamed = ({ field }) => Boolean(field) && Object.keys(field.names).length > 0;

/** Its `code`, and a `command` to run first if it is on demand; or else why it is `lacking`. */
function exampleOf(intrinsic, language, isPortable) {
  const { emit, write } = LANGUAGES[language];
  const { id, base = intrinsic, chosen = {} } = intrinsic;
  const details = detailsOf(intrinsic);
  const lacking = whyLacking(language, details);
  if (lacking) return { lacking };
  const isFlat = !base.isWritten || catalog.platform.flat.includes(id);
  const typed = (value) => ({ ...value, type: typeIn(language, value), sample: sampleOf(value) });
  const taken = details.taken.map(typed);
  const required = taken.filter(({ field }) => !field?.optional);
  const call = {
    name: isFlat ? id : base.id,
    qualifiers: isFlat ? [] : Object.entries(chosen),
    isPortable: isPortable || intrinsic.isComposite,
    module: details.module,
    isSafe: details.safe,
    neverReturns: details.effects.includes("never_returns"),
    results: details.results.map(typed),
    taken,
    required,
    constants: taken.filter((value) => value.immediate),
    parameters: required.filter((value) => !value.immediate && !isNamed(value)),
  };
  return {
    code: `${write(call).flat().join("\n")}\n`,
    command: !base.isWritten && `catalog-gen generate --out extra --emit ${emit} --only ${id}`,
    hasQualifiers: call.qualifiers.length > 0,
  };
}

/** A value to show for an immediate or a named field. An immediate's is not negative if it can help it. */
function sampleOf({ immediate, types }) {
  if (!immediate) return types.at(-1);
  const { min, values = [min] } = immediate;
  return values.find((number) => number >= 0) ?? values[0];
}

/** The run-time arguments in C++ or Rust, where a descriptor's enums are in `scope`. */
function argumentsOf({ required }, scope) {
  const registers = required.filter((value) => !value.immediate);
  return registers.map((value) => (isNamed(value) ? scope + value.sample : value.name));
}

/** `start(items)end` on one line if it fits, or else with the items between two lines. */
function wrapped(start, items, end) {
  const line = `${start}(${items.join(", ")})${end}`;
  if (line.length <= LINE_WIDTH || !items.length) return line;
  const [indent] = start.match(/^ */);
  const fitsOneLine = `${indent}    ${items.join(", ")}`.length <= LINE_WIDTH;
  const between = fitsOneLine ? ", " : `,\n${indent}    `;
  return `${start}(\n${indent}    ${items.join(between)}\n${indent})${end}`;
}
