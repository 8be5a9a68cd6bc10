// Runs on the audio thread: turns samples into 50 ms blocks of 16-bit PCM.
registerProcessor("pcm", class extends AudioWorkletProcessor {
  block = new Int16Array(Math.round(sampleRate / 20));
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
