// The page of one intrinsic: what it is, its qualifiers, and how to call it.
"use strict";

const hasBothCalls = ({ routes }) => routes.length > 1 && routes[0].name === "native";

function pageParts(intrinsic, view) {
  const { id, abi, family, problem, isComposite } = intrinsic;
  const details = detailsOf(intrinsic);
  const origin = [
    element("a", { href: `?family=${family}` }, spaced(family)),
    `ABI id ${abi}`,
    details.section && `PTX ISA ${details.section}`,
  ];
  return [
    element("h2", { tabIndex: -1 }, breakable(id)),
    classed("p", "faint", joined(nodesOf(origin), " · ")),
    element("p", { id: "meaning" }, prose(intrinsic.summary)),
    isComposite ? compositeNote() : instructionListing(intrinsic, details),
    hasQualifiers(intrinsic.qualifiers) &&
      section("qualifiers", "Qualifiers", qualifierParts(intrinsic)),
    !problem && [verdictParts(intrinsic, view), warningParts(intrinsic, view)],
    !problem && section("call", "Call it", callParts(intrinsic, view)),
    section("arguments", "Arguments and results", operandParts(intrinsic, details, view)),
    details.fragments.length > 0 &&
      section("layout", "Fragment layout", fragmentParts(details.fragments, view)),
    !problem && section("routes", "Where it runs", routeParts(intrinsic, details, view)),
    !problem && section("evidence", "Evidence", evidenceParts(intrinsic, details)),
    otherForms(intrinsic),
  ];
}

function missingPageParts(name) {
  const retired = entry(catalog.platform.retired, idOf(name));
  const search = element("a", { href: `?${new URLSearchParams({ q: name })}` }, "Search for it");
  return [
    element("h2", { tabIndex: -1 }, "Not found"),
    paragraph(
      retired ? `${retired} was retired. ` : ["No intrinsic is called ", code(name), ". "],
      search,
      ".",
    ),
  ];
}

function compositeNote() {
  const what = ["A ", guideLink("routes", "composite"), " is a sequence of instructions"];
  return classed("p", "note", what, ", and exists only under ", code("portable"), ".");
}

/** The instruction with its operands' names, amid any moves. A long vector shows only its ends. */
function instructionListing({ opcode, chosen = {} }, details) {
  const slots = slotsOf(details);
  const lines = filled(details.asm, chosen)
    .replace(/\$(\d+)/g, (_, n) => slots[n].part)
    .replace(/(\w+)\[0\](?:, \1\[\d+\]){3,}, /g, "$1[0], …, ")
    .replace(/^\{ (.*) \}$/, "$1")
    .split(/(?<=;) /);
  const line = (text) => (text.includes(opcode) ? text : faint(text));
  return classed("div", "listing", element("pre", { id: "ptx" }, joined(lines.map(line), "\n")));
}

/** Choosing a word goes to that spelling's own address, so the whole page follows. */
function qualifierParts(intrinsic) {
  const { base = intrinsic, chosen = {}, problem } = intrinsic;
  const picker = ([name, words]) => {
    const current = entry(chosen, name) ?? "";
    const option = (word) =>
      element("option", { value: word, selected: word === current }, word ? `.${word}` : "none");
    const onchange = ({ target }) => {
      const pairs = Object.entries({ ...chosen, [name]: target.value }).filter(([, word]) => word);
      go({ name: spell(base, Object.fromEntries(pairs)).id, call: "" });
    };
    const select = { id: `qualifier-${name}`, className: current && "set", name, onchange };
    return element(
      "label",
      {},
      spaced(name),
      element("select", select, ["", ...words].map(option)),
    );
  };
  return [
    classed("div", "pickers", Object.entries(base.qualifiers.words).map(picker)),
    problem &&
      element(
        "p",
        { className: "note warning", role: "alert" },
        `Not a legal spelling: ${problem}.`,
      ),
  ];
}

function callParts(intrinsic, view) {
  const language = view.lang || "cpp";
  const needsFallback =
    view.target && bestOutcome(intrinsic.routes, buildOf(view)).status === "fallback";
  const call = view.call || (needsFallback ? "portable" : "native");
  const example = exampleOf(intrinsic, language, call === "portable");
  const titles = Object.fromEntries(
    Object.entries(LANGUAGES).map(([name, { title }]) => [name, title]),
  );
  const choices = classed(
    "div",
    "choices",
    tabs("lang", "Language", titles, language),
    hasBothCalls(intrinsic) &&
      tabs("call", "Route", { native: "Native", portable: "Portable" }, call),
  );
  if (example.lacking)
    return [choices, classed("p", "note", `Not in ${titles[language]}: ${example.lacking}.`)];
  const remarks = [
    hasBothCalls(intrinsic) &&
      (call === "portable"
        ? "The portable name is the instruction where the target has it, and a fallback with the same bits elsewhere."
        : [
            "This name is the instruction or a compile-time error. The same name under ",
            code("portable"),
            " also has a fallback.",
          ]),
    example.hasQualifiers &&
      language === "cpp" && [
        "Qualifiers as template arguments need C++17 and CUDA 12.5. For a plain function, run ",
        code(`catalog-gen generate --out extra --only ${intrinsic.id}`),
        ".",
      ],
  ];
  return [
    choices,
    example.command && [
      paragraph("It is generated on demand. Run this, and build against ", code("extra/"), ":"),
      copyable("command", "the command", example.command),
    ],
    copyable("code", "the code", example.code),
    remarks.filter(Boolean).map((remark) => classed("p", "faint", remark)),
  ];
}

function otherForms({ id, opcode, isComposite }) {
  const others = isComposite
    ? []
    : formsOf(opcode.toLowerCase()).filter((each) => each.id !== id && each.opcode === opcode);
  const item = (each) =>
    element("li", {}, link(each.id), classed("div", "faint", prose(each.summary)));
  return (
    others.length > 0 &&
    section("forms", "Other forms of this opcode", classed("ul", "plain", others.map(item)))
  );
}
