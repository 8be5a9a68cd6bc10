// Requests and streams. The token goes in the URL, as a WebSocket can send no header.
export const credentials = { token: "" };

export class Unreachable extends Error {}

function address(path, query) {
  const url = new URL(path, location.href);
  url.search = new URLSearchParams({ ...query, ...(credentials.token && credentials) });
  return url;
}

// The response. Throws the server's complaint, with its `status`, or `Unreachable`.
export async function request(path, query = {}, body = undefined) {
  const method = body === undefined ? "GET" : "POST";
  const response = await fetch(address(path, query), { method, body }).catch(() => null);
  if (response?.ok) return response;
  const complaint = await response?.json().then(({ error }) => error, () => null);
  if (!complaint) throw new Unreachable(); // or it is a proxy that answers for the server
  throw Object.assign(new Error(complaint), { status: response.status });
}

// `onReply` gets each reply, with the `note` that was sent with its message. `onEnd` gets an error,
// or nothing if the stream was closed or had only been idle for too long.
export class Stream {
  notes = [];
  unsent = [];
  open = true;

  constructor(model, onReply, onEnd) {
    const url = address(`stream/${encodeURIComponent(model)}`, { pending: true });
    url.protocol = url.protocol.replace("http", "ws");
    const finish = (error) => {
      this.abandon();
      onEnd(error);
    };
    this.socket = new WebSocket(url);
    this.socket.onopen = () => this.unsent.splice(0).forEach((data) => this.socket.send(data));
    this.socket.onclose = () => finish(new Unreachable());
    this.socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      if (reply.error) return finish(this.notes.length ? new Error(reply.error) : null);
      onReply(reply, this.notes.shift());
      if (reply.closed) finish(null);
    };
  }

  send(message, note) {
    const data = ArrayBuffer.isView(message) ? message : JSON.stringify(message);
    this.notes.push({ ...note, left: performance.now() });
    if (this.socket.readyState === WebSocket.CONNECTING) this.unsent.push(data);
    else this.socket.send(data);
  }

  abandon() {
    this.open = false;
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }
}
