// Every target and route of an intrinsic, with the tools that each needs.
"use strict";

function routeTitle(route, { isComposite }) {
  if (route.name === "native") return "The instruction";
  return `${isComposite ? "Route" : "Fallback"} ${route.name}, ${counted(route.instructions, "instruction")}`;
}

function routeParts(intrinsic, details, view) {
  const { gates, tools } = catalog.platform;
  const route = (each, n) => {
    const { uses } = details.routes[n];
    const needs = ([ptx, toolNames, driver, targets]) => [
      `PTX ${ptx}`,
      code(targets),
      classed("div", "faint", toolNames, driver && `; as PTX it loads from driver ${driver}`),
    ];
    return [
      element("h4", {}, routeTitle(each, intrinsic)),
      paragraph(`Needs ${gates[each.gate].text}.`),
      uses.length > 0 && paragraph("It uses ", joined(uses.map(link)), "."),
      each.name === "native" && facts(tools[each.gate].map(needs)),
    ];
  };
  return [
    targetGrid(intrinsic.routes, view),
    intrinsic.routes.map(route),
    details.noRoute && [
      element("h4", {}, "No fallback gives the same bits"),
      paragraph(prose(details.noRoute)),
    ],
  ];
}

/** Chips across, and their plain, `f` and `a` targets down. */
function targetGrid(routes, view) {
  const { chips } = catalog.platform;
  const build = buildOf({ ...view, target: "" });
  const cell = (suffix) => (chip) => {
    const target = `sm_${chip.sm}${suffix}`;
    if (!chip.targets.includes(target)) return element("td", {});
    const { status, floor } = outcomeOn(routes, { targets: [target] }, build);
    const title = `${target}: ${status}${floor ? ` from PTX ${floor}` : ""}`;
    return element("td", {}, Object.assign(mark({ status }), { role: "img", title }));
  };
  const row = (suffix) =>
    element("tr", {}, element("th", { scope: "row" }, suffix || "plain"), chips.map(cell(suffix)));
  const heading = ({ sm, architecture, cards }) =>
    element("th", { scope: "col", title: `${architecture}: ${cards.join(", ")}` }, `${sm}`);
  const table = classed(
    "table",
    "targets",
    element(
      "thead",
      {},
      element("tr", {}, element("th", { scope: "col" }, "sm_"), chips.map(heading)),
    ),
    element("tbody", {}, ["", "f", "a"].map(row)),
  );
  const tools = toolsText(view);
  return [
    scroller("Every target", table),
    classed(
      "p",
      "faint",
      tools && `With ${tools}. `,
      "The suffix ",
      code("a"),
      " ties code to one chip, and ",
      code("f"),
      " to its family. ",
      guideLink("targets", "More on targets"),
    ),
  ];
}
