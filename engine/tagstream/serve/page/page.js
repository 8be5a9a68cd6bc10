const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((e) => [e.id, e]));
const HINTS = {
  text: "Type or paste text",
  numbers: "Type or paste prices, with a space or a new line after each",
};
const UNITS = { text: "characters", audio: "s", numbers: "ticks" };
const BLOCK = 4096; // characters or prices in a message
let token = "", models = [], stream = null, stopMicrophone = null;

const chosen = () => models[ui.model.selectedIndex];

// One WebSocket, and the drawing of its labels. Offsets count code points, as `items` does.
class Stream {
  constructor(options = {}) {
    this.medium = chosen().medium;
    this.items = []; // the characters or prices sent
    this.seconds = 0; // the audio sent
    this.drawn = 0; // the offset up to which text is final on the page
    this.sent = []; // when each unanswered message left, and how much input there was by then
    this.unsent = [];
    const url = new URL(`stream/${encodeURIComponent(chosen().name)}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    url.search = new URLSearchParams({ pending: true, ...options, ...(token && { token }) });
    this.socket = new WebSocket(url);
    this.socket.onopen = () => this.unsent.splice(0).forEach((data) => this.socket.send(data));
    this.socket.onmessage = ({ data }) => this.show(JSON.parse(data));
    this.socket.onclose = () => this.fail("The connection to the server was lost.");
    clearOutput();
  }

  send(message) {
    const data = ArrayBuffer.isView(message) ? message : JSON.stringify(message);
    this.sent.push([performance.now(), this.seconds || this.items.length]);
    if (this.socket.readyState === WebSocket.CONNECTING) this.unsent.push(data);
    else this.socket.send(data);
  }

  feed(items) {
    for (let at = this.items.length; at < items.length; at += BLOCK) {
      const block = items.slice(at, at + BLOCK);
      this.items.push(...block);
      this.send(this.medium === "text" ? { text: block.join("") } : { prices: block });
    }
  }

  show({ final, pending, settled, closed, warnings = [], error }) {
    if (error) return this.fail(error);
    const waiting = this.medium === "numbers" && !final.length && !ui.final.firstChild;
    ui.note.textContent = warnings.join(" ") || (waiting ? "No labels yet. Add more prices." : "");
    const [left, position] = this.sent.shift();
    const certain = Math.max(settled, final.at(-1)?.end ?? 0, this.drawn);
    ui.final.append(this.draw(final, this.drawn, certain, false));
    ui.pending.replaceChildren(this.draw(pending, certain, position, true));
    this.drawn = certain;
    const behind = Math.max(0, position - certain).toFixed(this.medium === "audio" ? 2 : 0);
    const reply = (performance.now() - left).toFixed(0);
    ui.delay.textContent = `final labels ${behind} ${UNITS[this.medium]} behind · reply in ${reply} ms`;
    requestAnimationFrame(() => (ui.output.scrollTop = ui.output.scrollHeight));
    if (closed) this.end();
  }

  draw(labels, from, to, pending) {
    const nodes = new DocumentFragment();
    const between = (end) => (this.medium === "text" ? this.items.slice(from, end).join("") : " ");
    for (const label of labels) {
      nodes.append(between(label.start), chip(label, pending));
      from = label.end;
    }
    if (this.medium === "text" && from < to) nodes.append(between(to));
    return nodes;
  }

  fail(message) {
    ui.error.textContent = message;
    this.end();
  }

  end() {
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    if (stream === this) stream = null;
    stopMicrophone?.();
  }
}

function chip({ text, tag, confidence, forced }, pending) {
  const node = document.createElement("span");
  node.textContent = text;
  node.className = pending ? "label pending" : forced ? "label forced" : "label";
  node.title = `${tag}, confidence ${confidence?.toFixed(2)}`;
  if (tag.toLowerCase() !== "word" && tag !== text) node.dataset.tag = tag;
  const hue = [...tag].reduce((sum, letter) => (sum * 37 + letter.codePointAt(0)) % 360, 0);
  node.style.setProperty("--hue", hue);
  return node;
}

function clearOutput() {
  for (const node of [ui.final, ui.pending, ui.delay, ui.note, ui.error]) node.replaceChildren();
}

// A stream cannot take anything back, so an edit to what was sent starts a new one.
function sendInput(finished) {
  let items = [...ui.input.value.toWellFormed()];
  if (chosen().medium === "numbers") {
    const words = ui.input.value.split(/[\s;]+/);
    if (!finished) words.pop(); // it may be half typed
    items = words.filter(Boolean).map((word) => Number(word.replace(/,$/, "")));
    const wrong = items.findIndex((price) => !Number.isFinite(price));
    ui.error.textContent = wrong < 0 ? "" : `Price ${wrong + 1} is not a number such as 1234.5.`;
    if (wrong >= 0) return;
  }
  if (stream?.items.some((item, at) => item !== items[at])) stream.end();
  stream ??= new Stream();
  stream.feed(items);
  if (finished) stream.send({ flush: true });
}

async function speak() {
  if (!navigator.mediaDevices) throw new Error("Browsers allow it only on localhost or HTTPS.");
  // Filters meant for calls distort speech for a recogniser.
  const audio = { echoCancellation: false, noiseSuppression: false };
  const device = await navigator.mediaDevices.getUserMedia({ audio });
  const context = new AudioContext();
  await context.audioWorklet.addModule("microphone.js");
  const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
  const node = new AudioWorkletNode(context, "microphone", mono);
  stream?.end();
  const own = (stream = new Stream({ ...chosen().display, rate: context.sampleRate }));
  node.port.onmessage = ({ data }) => {
    own.seconds += data.length / context.sampleRate;
    own.send(data);
    ui.level.value = Math.sqrt(Math.max(0, ...data) / 32767);
  };
  context.createMediaStreamSource(device).connect(node);
  ui.speak.textContent = "Stop";
  stopMicrophone = () => {
    node.port.onmessage = stopMicrophone = null;
    device.getTracks().forEach((track) => track.stop());
    context.close();
    ui.speak.textContent = "Speak";
    ui.level.value = 0;
  };
}

function choose() {
  stream?.end();
  clearOutput();
  const { medium } = chosen();
  ui.input.hidden = ui.finish.hidden = medium === "audio";
  ui.speak.hidden = ui.level.hidden = medium !== "audio";
  ui.input.placeholder = HINTS[medium] ?? "";
  if (medium !== "audio" && ui.input.value) sendInput(false);
}

async function loadModels() {
  const response = await fetch("models", { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  ui.login.hidden = response.status !== 401;
  ui.input.disabled = ui.finish.disabled = ui.clear.disabled = !response.ok;
  if (!response.ok) return (ui.error.textContent = token ? "That is not the server's token." : "");
  models = await response.json();
  const title = ({ name, summary }) => (summary ? `${name}: ${summary}` : name);
  ui.model.replaceChildren(...models.map((model) => new Option(title(model), model.name)));
  if (models.some((model) => model.name === "en-names")) ui.model.value = "en-names";
  choose();
}

ui.model.onchange = choose;
// While an input method is composing, the box holds letters that are not yet text.
ui.input.oninput = (event) => event.isComposing || sendInput(false);
ui.input.addEventListener("compositionend", () => sendInput(false));
ui.finish.onclick = () => sendInput(true);
ui.clear.onclick = () => {
  ui.input.value = "";
  choose();
};
ui.speak.onclick = async () => {
  if (stopMicrophone) {
    stopMicrophone();
    return stream.send({ close: true });
  }
  ui.speak.disabled = ui.model.disabled = true;
  await speak().catch((error) => (ui.error.textContent = `No microphone: ${error.message}`));
  ui.speak.disabled = ui.model.disabled = false;
};
ui.login.onsubmit = (event) => {
  event.preventDefault();
  token = ui.token.value;
  loadModels();
};
loadModels();
