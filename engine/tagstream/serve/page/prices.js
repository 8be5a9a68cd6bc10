// The server reads the box or the file as the command line reads a file.
import { request } from "./server.js";
import { chip, clearOutput, paint, ui } from "./view.js";

const SHOWN = 250; // of the latest prices
const [WIDTH, HEIGHT, MARGIN] = [800, 160, 14];

export class Prices {
  static hint = "Type or paste prices, or the rows of a price file";

  constructor(model, onError) {
    const warmUp = model.options.find(({ name }) => name === "warm_up")?.default;
    Object.assign(this, { model, onError, warmUp });
  }

  async update() {
    const asked = (this.asked = {});
    const text = ui.input.value.trim();
    const body = ui.file.files[0] ?? (text.includes("\n") ? text : text.split(/[,;]?\s+|;/).join("\n"));
    if (!body) return clearOutput();
    try {
      // With no warm-up every price has a label, so the page can count and draw them all.
      const path = `tag/${encodeURIComponent(this.model.name)}`;
      const response = await request(path, this.warmUp === undefined ? {} : { warm_up: 0 }, body);
      const labels = await response.json();
      if (asked === this.asked) this.show(labels, response.headers.get("Tagstream-Warning"));
    } catch (error) {
      if (asked !== this.asked) return;
      clearOutput();
      this.onError(error);
    }
  }

  show(labels, warning) {
    clearOutput();
    const isCall = ({ start }) => start >= (this.warmUp ?? 0);
    const latest = labels.slice(-SHOWN);
    ui.final.append(...latest.filter(isCall).flatMap((label) => [chip(label), " "]));
    ui.output.scrollTop = ui.output.scrollHeight;
    ui.note.textContent = warning;
    if (this.warmUp === undefined) return;
    const last = labels.at(-1);
    ui.call.textContent = last && isCall(last)
      ? `Next move: ${last.tag}, ${Math.round(100 * last.confidence)}%`
      : `${labels.length} of ${this.warmUp + 1} prices needed for the first call`;
    if (last) plot(latest, isCall);
  }

  stop() {
    this.asked = null;
  }
}

function plot(labels, isCall) {
  const prices = labels.map(({ text }) => Number(text));
  const [low, high] = [Math.min(...prices), Math.max(...prices)];
  const points = prices.map((price, at) => [
    MARGIN + ((WIDTH - 2 * MARGIN) * at) / (prices.length - 1 || 1),
    MARGIN + ((HEIGHT - 2 * MARGIN) * (high - price)) / (high - low || 1),
  ]);
  shape("polyline", { points: points.join(" ") });
  labels.forEach((label, at) => {
    const [cx, cy] = points[at];
    if (isCall(label)) paint(shape("circle", { cx, cy, r: at === labels.length - 1 ? 6 : 2 }), label.tag);
  });
  shape("text", { y: 10 }).textContent = high;
  shape("text", { y: HEIGHT - 2 }).textContent = low;
  ui.chart.toggleAttribute("hidden", false);
}

function shape(kind, attributes) {
  const node = document.createElementNS(ui.chart.namespaceURI, kind);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return ui.chart.appendChild(node);
}
