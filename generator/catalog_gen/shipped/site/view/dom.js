// The small parts that every view is made of.
"use strict";

const MARK_WIDTH = 14;

const byId = (id) => document.getElementById(id);
const nodesOf = (children) => children.flat(Infinity).filter(Boolean);

/** Children that are strings become text, never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...nodesOf(children));
  return node;
}

/** Gives `parent` a child for each item. One whose key is the same stays, and is not drawn again. */
function showEach(parent, items, keyOf, make) {
  const old = [...parent.children];
  items.forEach((item, n) => {
    const key = keyOf(item);
    if (old[n]?.key === key) return;
    const node = Object.assign(make(item), { key });
    if (old[n]) old[n].replaceWith(node);
    else parent.append(node);
  });
  old.slice(items.length).forEach((node) => node.remove());
}

const classed = (tag, className, ...children) => element(tag, { className }, children);
const code = (text) => element("code", {}, text);
const faint = (...children) => classed("span", "faint", children);
const paragraph = (...children) => element("p", {}, children);
const link = (id) => element("a", { href: `#${id}` }, code(id));
const guideLink = (topic, text) => element("a", { href: `#?guide=${topic}` }, text);
const button = (text, onclick, more) =>
  element("button", { type: "button", onclick, ...more }, text);
const joined = (nodes, between = ", ") => nodes.map((node, n) => [n ? between : "", node]);
// `toLocaleString` would load the locale's data, which delays the first view.
const figure = (number) => `${number}`.replace(/\B(?=(\d{3})+$)/g, ",");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const capitalised = (text) => text.replace(/^./, (letter) => letter.toUpperCase());
const spaced = (name) => name.replaceAll("_", " ");

/** A name that wraps after its underscores. */
const breakable = (name) =>
  name.length < 32
    ? name
    : name.match(/.{1,12}(?:_|$)|[^_]+_?/g).map((part) => [part, document.createElement("wbr")]);

/** A shard's text, in which single backticks mark code. */
const prose = (text) =>
  text.split(/(?<!`)`([^`]+)`(?!`)/).map((part, n) => (n % 2 ? code(part) : part));

function section(id, title, ...children) {
  return element("section", { id }, element("h3", {}, title), children);
}

/** Labels and values. A row without a value is left out. */
function facts(rows) {
  const row = ([label, ...value]) => [element("dt", {}, label), element("dd", {}, value)];
  return classed("dl", "facts", rows.filter((each) => each[1]).map(row));
}

/** A box that scrolls by itself, so that nothing wide can stretch the page. */
function scroller(ariaLabel, ...children) {
  return element("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel }, children);
}

/** Radio buttons that look like tabs, and set the view's parameter of this name. */
function tabs(name, ariaLabel, titles, current) {
  const tab = ([value, title]) => {
    const onchange = () => go({ [name]: value });
    const radio = {
      type: "radio",
      id: `${name}-${value}`,
      name,
      value,
      checked: value === current,
      onchange,
    };
    return element("label", {}, element("input", radio), title);
  };
  return element(
    "div",
    { className: "tabs", role: "radiogroup", ariaLabel },
    Object.entries(titles).map(tab),
  );
}

/** Code with a button that copies it. Where the clipboard is refused, the text is selected. */
function copyable(id, what, text) {
  const block = element("pre", { id, tabIndex: 0 }, text);
  const copy = async ({ target }) => {
    try {
      await navigator.clipboard.writeText(text);
      target.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(block);
      target.textContent = "Selected";
    }
    byId("announcer").textContent = `${target.textContent} ${what}`;
    setTimeout(() => (target.textContent = "Copy"), 1500);
  };
  return classed(
    "div",
    "listing copyable",
    button("Copy", copy, { ariaLabel: `Copy ${what}` }),
    block,
  );
}

/** A square for the instruction, with the suffix that its target needs, or a ring for a fallback. */
function mark({ status, target = "" }, count = 1) {
  const node = classed("i", `mark ${status}`);
  const suffix = status === "native" && target.replace(/^sm_\d+/, "");
  if (suffix) node.dataset.suffix = suffix.repeat(count);
  if (count > 1) node.style.width = `${count * MARK_WIDTH}px`;
  return node;
}
