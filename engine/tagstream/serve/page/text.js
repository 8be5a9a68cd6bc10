// Labels the text box as it changes. Offsets count code points, as `sent` does.
import { request, Stream } from "./server.js";
import { chip, showDelay, ui } from "./view.js";

const BLOCK = 4096; // characters in a message
const HINT_AFTER = 1000; // milliseconds

export class Text {
  static hint = "Type or paste text";
  sent = [];

  constructor(model, onError) {
    Object.assign(this, { model, onError, redacts: model.name === "pii" });
  }

  // A stream cannot take anything back, so an edit to what was sent starts a new one.
  update(finished = false) {
    const text = ui.input.value.toWellFormed();
    const items = [...text];
    const changed = this.sent.findIndex((item, at) => item !== items[at]);
    // How far down the text to keep in view. A paste can come as an edit and then additions.
    if (changed >= 0) this.place = changed / (items.length || 1);
    else if (!this.nodes) this.place = 1;
    if (changed >= 0 || !this.stream?.open) this.restart();
    while (this.sent.length < items.length || this.fresh) {
      const block = items.slice(this.sent.length, this.sent.length + BLOCK);
      this.sent.push(...block);
      this.stream.send({ text: block.join("") }, { position: this.sent.length });
      this.fresh = false;
    }
    if (finished) this.stream.send({ flush: true }, { position: this.sent.length });
    if (this.redacts) this.redact(text);
  }

  restart() {
    this.stop();
    // The old labels stay on the page until the new ones have caught up, so that nothing flickers.
    Object.assign(this, { sent: [], drawn: 0, fresh: true, nodes: new DocumentFragment() });
    const onEnd = (error) => error && this.onError(error);
    this.stream = new Stream(this.model.name, (reply, note) => this.show(reply, note), onEnd);
  }

  show({ final, pending, settled, warnings = [] }, { position, left }) {
    const certain = Math.max(settled, final.at(-1)?.end ?? 0, this.drawn);
    (this.nodes ?? ui.final).append(this.draw(final, this.drawn, certain, false));
    this.drawn = certain;
    if (this.nodes && this.stream.notes.length) return;
    const top = ui.output.scrollTop;
    if (this.nodes) ui.final.replaceChildren(this.nodes);
    this.nodes = null;
    ui.pending.replaceChildren(this.draw(pending, certain, position, true));
    const { scrollHeight, clientHeight } = ui.output;
    const edit = this.place * scrollHeight;
    const visible = this.place < 1 && top <= edit && edit <= top + clientHeight;
    ui.output.scrollTop = visible ? top : edit - clientHeight / 2;
    showDelay(`${position - certain} characters`, left);
    ui.note.textContent = warnings.join(" ");
    clearTimeout(this.timer);
    if (pending.length) this.timer = setTimeout(explainPending, HINT_AFTER);
  }

  draw(labels, from, to, pending) {
    const nodes = new DocumentFragment();
    for (const label of labels) {
      nodes.append(this.sent.slice(from, label.start).join(""), chip(label, pending));
      from = label.end;
    }
    if (from < to) nodes.append(this.sent.slice(from, to).join(""));
    return nodes;
  }

  // Always of the whole text, so that what is copied never holds half a name.
  async redact(text) {
    const asked = (this.asked = {});
    ui.copy.disabled = true;
    try {
      const redacted = await (await request("redact", { encoding: "utf-8" }, text)).text();
      if (asked !== this.asked) return;
      ui.redacted.textContent = redacted;
      Object.assign(ui.copy, { disabled: false, textContent: "Copy" });
    } catch (error) {
      if (asked === this.asked) this.onError(error);
    }
  }

  stop() {
    this.stream?.abandon();
    this.asked = null;
    clearTimeout(this.timer);
  }
}

function explainPending() {
  ui.note.textContent =
    "Dashed labels are pending: the next few words could still change them. " +
    "Type on, or press Finish to say that the text ends here.";
}
