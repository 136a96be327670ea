// What is happening on court now, gathered from the messages. Keep to ES2017.
"use strict";

const FORECAST_LIFE = 3;
const TRAIL_LIFE = 1.6;

class Rally {
  constructor(store) {
    this.store = store;
    this.path = [];
  }

  add(message) {
    if (message.topic !== "ball" || message.x === null || message.y === null) return;
    if (message.mark === "hit") this.path = [];
    this.path.push(message);
    if (this.path.length > 100) this.path.shift();
  }

  get trail() {
    return this.path.filter((sample) => clock() - sample.seen < TRAIL_LIFE);
  }

  /** The newest message of a topic about the shot in the air, unless its point is over. */
  about(topic, life) {
    const message = this.store.newest(topic, life);
    const end = this.store.newest("rally_end");
    const over = message && end && end.point === message.point && end.time >= message.time;
    return over && clock() - end.seen > 0.4 ? undefined : message;
  }

  get forecast() {
    return this.about("forecast", FORECAST_LIFE);
  }

  get flight() {
    return this.about("flight", 0.4);
  }

  /** By end: from the tracking feed where it has them, else from the cameras. */
  get players() {
    const players = new Map();
    for (const message of this.store.all("track", 1).concat(this.store.all("ball", 1))) {
      for (const player of message.players) players.set(player.side, player);
    }
    return Array.from(players.values());
  }
}
