// The feed, and the latest of each message. The overlay uses this file: keep to ES2017.
"use strict";

const clock = () => performance.now() / 1000;

/** A WebSocket that reconnects until closed. `receive` gets arrays of messages. */
class Link {
  constructor(server, token, topics, receive) {
    const query = new URLSearchParams({ batch: "1", topics: topics.join(",") });
    if (token) query.set("token", token);
    this.address = `${server.replace(/^http/, "ws").replace(/\/$/, "")}/ws?${query}`;
    this.receive = receive;
    this.up = false;
    this.connect();
  }

  connect() {
    this.socket = new WebSocket(this.address);
    this.socket.onmessage = (event) => {
      this.up = true;
      this.expectWithin(4000);
      this.receive(JSON.parse(event.data));
    };
    this.socket.onclose = () => {
      this.up = false;
      this.expectWithin(700);
    };
    this.expectWithin(10000);
  }

  // A pulled cable closes nothing, so silence counts as a broken link.
  expectWithin(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.close();
      this.connect();
    }, milliseconds);
  }

  close() {
    clearTimeout(this.timer);
    this.up = false;
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }
}

/** The newest message of each topic, for each head, player or camera. */
class Store {
  constructor() {
    this.topics = new Map();
  }

  add(message) {
    // A greeting starts a connection, and the full state follows it.
    if (message.topic === "hello") this.topics.clear();
    message.seen = clock() - (message.age || 0);
    if (!this.topics.has(message.topic)) this.topics.set(message.topic, new Map());
    const held = this.topics.get(message.topic);
    const key = message.head || message.camera || message.player || message.source;
    held.delete(key);
    held.set(key, message);
    if (held.size > 32) held.delete(held.keys().next().value);
  }

  /** Oldest first, less those seen more than `life` seconds ago. */
  all(topic, life = Infinity) {
    const held = this.topics.get(topic);
    return held ? Array.from(held.values()).filter((each) => clock() - each.seen <= life) : [];
  }

  newest(topic, life) {
    return this.all(topic, life).pop();
  }

  get(topic, key, life = Infinity) {
    const message = this.topics.has(topic) ? this.topics.get(topic).get(key) : undefined;
    return message && clock() - message.seen <= life ? message : undefined;
  }
}

const percent = (share) => `${Math.round(share * 100)}%`;
const words = (name) => name.replace(/[_-]/g, " ");
const playerName = (name) => (name === "near" || name === "far" ? `${name} player` : name);

/** Everything that comes from outside reaches a page through here, and so stays text. */
function setText(root, selector, text) {
  const element = root.querySelector(selector);
  if (element.textContent !== String(text)) element.textContent = text;
}
