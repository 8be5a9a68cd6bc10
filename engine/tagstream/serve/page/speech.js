// Streams the microphone or a recording. Each take adds to the transcript.
import { Stream, Unreachable } from "./server.js";
import { chip, showDelay, ui } from "./view.js";

export class Speech {
  take = null;
  streams = []; // an ended take's last labels may still be on their way

  constructor(model, onError, options = model.display) {
    Object.assign(this, { model, onError, options });
  }

  update() {}

  // The sound starts only once the server has answered, so a failure leaves no microphone on.
  listen(recording) {
    const take = (this.take = { context: new AudioContext(), seconds: 0, recording });
    const onReply = (reply, note) => {
      if (note.first) this.begin(take).catch((error) => this.fail(take, error));
      else show(reply, note);
    };
    const onEnd = (error) => (error ? this.fail(take, error) : this.release(take));
    this.stream = new Stream(this.model.name, onReply, onEnd);
    this.streams = [...this.streams.filter(({ open }) => open), this.stream];
    this.stream.send({ options: { ...this.options, rate: take.context.sampleRate } }, { first: true });
    ui.speak.textContent = "Stop";
  }

  async begin(take) {
    const { context } = take;
    if (take !== this.take) return;
    await context.audioWorklet.addModule("worklet.js");
    const source = await (take.recording ? this.play(take) : record(take));
    if (take !== this.take) return this.release(take); // stopped while the browser was asking
    const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    const node = source.connect(new AudioWorkletNode(context, "pcm", mono));
    node.port.onmessage = ({ data }) => {
      if (take !== this.take) return;
      take.seconds += data.length / context.sampleRate;
      this.stream.send(data, { position: take.seconds });
      ui.level.value = Math.sqrt(Math.max(0, ...data) / 32767);
    };
  }

  async play(take) {
    const bytes = await (await fetch(take.recording)).arrayBuffer();
    const buffer = await take.context.decodeAudioData(bytes);
    const source = new AudioBufferSourceNode(take.context, { buffer });
    source.onended = () => take === this.take && this.finish();
    source.connect(take.context.destination);
    source.start();
    return source;
  }

  finish() {
    this.stream.send({ close: true }, { position: this.take.seconds });
    this.release(this.take);
  }

  fail(take, error) {
    if (take !== this.take && error instanceof DOMException) return; // it was stopped as it began
    this.stop();
    if (error instanceof Unreachable) ui.error.textContent = "The server cannot be reached.";
    this.onError(error);
  }

  release(take) {
    take.device?.getTracks().forEach((track) => track.stop());
    if (take.context.state !== "closed") take.context.close().catch(() => {});
    if (take !== this.take) return;
    this.take = null;
    ui.speak.textContent = "Speak";
    ui.level.value = 0;
  }

  stop() {
    for (const stream of this.streams) stream.abandon();
    if (this.take) this.release(this.take);
    ui.pending.replaceChildren();
  }
}

async function record(take) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow a microphone only on localhost or HTTPS.");
  // Filters meant for calls distort speech for a recogniser.
  const audio = { echoCancellation: false, noiseSuppression: false };
  take.device = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(`No microphone: ${error.message}`);
  });
  return take.context.state === "closed" ? null : take.context.createMediaStreamSource(take.device);
}

function show({ final, pending, settled, warnings = [] }, { position, left }) {
  ui.final.append(...final.flatMap((label) => [chip(label), " "]));
  ui.pending.replaceChildren(...pending.flatMap((label) => [chip(label, true), " "]));
  ui.output.scrollTop = ui.output.scrollHeight;
  ui.note.textContent = warnings.join(" ");
  showDelay(`${Math.max(0, position - settled).toFixed(2)} s`, left);
}
