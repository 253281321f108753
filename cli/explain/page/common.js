// Making elements and spelling numbers. Text only ever becomes text nodes, never markup.

const byId = (id) => document.getElementById(id);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const most = (items, of) => items.reduce((top, item) => Math.max(top, of(item)), -Infinity);
const least = (items, of) => -most(items, (item) => -of(item));

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

const rounded = (value) => String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${rounded(value)} ${units[unit]}`;
}

const duration = (ms) => scaled(ms * 1e6, 1000, ["ns", "µs", "ms", "s"]);
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
const percent = (part, whole) => `${whole ? (100 * part / whole).toFixed(1) : 0}%`;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Each is a label and a value.
const figures = (pairs) =>
  pairs.filter(Boolean).map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));
