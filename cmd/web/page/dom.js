// All of the page is built here, from nodes and never from markup, so that a record stays text whatever it holds.

export const byId = (id) => document.getElementById(id);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

// An attribute that is a function listens for the event of that name.
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const cell = (style, ...children) => html("td", { class: style }, ...children);
export const badge = (word) => html("span", { class: "badge", "data-word": word }, word.replaceAll("_", " "));
export const empty = (text) => html("p", { class: "empty" }, text);

export function table(titles, rows) {
  const heading = html("tr", {}, titles.map((title) => html("th", {}, title)));
  return html("table", {}, titles.length > 0 && html("thead", {}, heading), html("tbody", {}, rows));
}

const drawnFrom = new WeakMap();

// Draws only if the data has changed: replacing a node would lose a click or a selection in it.
export function show(node, data, draw) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(node) === text) return;
  drawnFrom.set(node, text);
  node.replaceChildren(...[draw(data)].flat());
}
