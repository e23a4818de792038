// What an intrinsic's page rests on.
"use strict";

const LEVELS = {
  assembled: "Assembled",
  selected: "Compiled",
  oracle: "Matches an oracle",
  executed: "Ran on a GPU",
};

/** Each level of each route, reached or not. A spelling shows those of its bare instruction. */
function evidenceParts(intrinsic, { unobservable, routes }) {
  const { base = intrinsic } = intrinsic;
  const route = (each, n) => {
    const isNative = each.name === "native";
    const seen = (level) =>
      routes[n].observations
        .filter(([own]) => own === level)
        .map(([, tool, text]) => element("div", {}, `${tool}: `, faint(text)));
    const missing = (level) =>
      level === "executed" ? ["No GPU has run it. ", isNative && faint(unobservable)] : faint("No");
    const row = (level) => {
      const isReached = hasLevel(each, level);
      return [
        classed("span", isReached ? "reached" : "unreached", LEVELS[level]),
        isReached ? seen(level) : missing(level),
      ];
    };
    const levels = isNative ? Object.keys(LEVELS) : ["assembled", "executed"];
    return [
      base.routes.length > 1 && element("h4", {}, routeTitle(each, base)),
      facts([
        ...levels.map(row),
        ["Did not pass", ...seen(null)],
        ["CUDA releases", trialParts(each)],
      ]),
    ];
  };
  return [
    intrinsic.base &&
      paragraph(
        "ptxas confirmed this spelling's gate. The rest was recorded for ",
        link(base.id),
        ":",
      ),
    (intrinsic.base ? base.routes.slice(0, 1) : base.routes).map(route),
    classed("p", "faint", guideLink("evidence", "What these levels mean")),
  ];
}

function trialParts(route) {
  if (!route.tried.length)
    return "None was tried. The releases named here follow from the PTX version.";
  return [
    `ptxas ${releaseSpans(route.tried)}, each on some of the targets that it has. `,
    route.failures.length
      ? route.failures.map((each) => element("div", {}, failureText(each, route)))
      : "None failed.",
    element("div", {}, faint("For any other release or target, the PTX version answers.")),
  ];
}
