// Draws labels. Users' text only ever becomes text nodes.
import { MEANINGS } from "./jobs.js";

export const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((e) => [e.id, e]));
const explained = new Set();

export function paint(node, tag) {
  const own = [...tag].reduce((sum, letter) => (sum * 37 + letter.codePointAt(0)) % 360, 0);
  node.style.setProperty("--hue", { up: 140, down: 0 }[tag] ?? own);
  return node;
}

function element(kind, textContent, className = "") {
  return Object.assign(document.createElement(kind), { textContent, className });
}

export function chip({ text, tag, confidence, forced, extra }, pending = false) {
  const node = element("span", text, pending ? "label pending" : forced ? "label forced" : "label");
  const meaning = Object.hasOwn(MEANINGS, tag) && MEANINGS[tag];
  node.title = `${meaning || tag}, confidence ${confidence?.toFixed(2)}`;
  if (tag.toLowerCase() !== "word" && tag !== text) node.dataset.tag = tag;
  const slots = Object.entries(extra?.slots ?? {}).map((slot) => slot.join(": "));
  if (slots.length) node.dataset.slots = slots.join(", ");
  if (meaning && !explained.has(tag)) {
    explained.add(tag);
    ui.legend.append(paint(element("dt", tag, "label"), tag), element("dd", meaning));
  }
  return paint(node, tag);
}

export function showDelay(behind, left) {
  const reply = (performance.now() - left).toFixed(0);
  ui.delay.textContent = `final labels ${behind} behind · reply in ${reply} ms`;
}

export function clearOutput() {
  const { final, pending, redacted, call, chart, delay, note, legend } = ui;
  for (const node of [final, pending, redacted, call, chart, delay, note, legend]) node.replaceChildren();
  chart.toggleAttribute("hidden", true);
  explained.clear();
}
