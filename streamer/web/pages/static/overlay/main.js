// The overlay. CasparCG 2.3 runs it in Chromium 71: keep to ES2017.
"use strict";

const TOPICS = [
  ...["ball", "lineup", "rally_end", "track", "view", "graphics"],
  ...["forecast", "flight", "tendencies", "stroke", "serve"],
];

class Overlay {
  constructor() {
    this.store = new Store();
    this.rally = new Rally(this.store);
    this.given = new Map();
    this.hidden = [];
    const saved = new URLSearchParams(document.documentElement.dataset.options);
    this.configure([...saved, ...new URLSearchParams(location.search)]);
    this.playing = !["0", "false"].includes(this.options.autoplay);
    setInterval(() => this.render(), 250);
  }

  configure(pairs) {
    for (const [name, value] of pairs) this.given.set(name, value);
    const before = this.options || {};
    const options = (this.options = readOptions(this.given));
    const { style } = document.body;
    for (const name of COLOURS) style.setProperty(`--${name}`, options.colours[name]);
    const alpha = (256 + Math.round(options.opacity * 255)).toString(16).slice(1);
    style.setProperty("--panel", options.colours.panel + alpha);
    style.setProperty("--ink", options.colours.panel);
    if (options.server !== before.server || options.token !== before.token) {
      if (this.link) this.link.close();
      this.link = new Link(options.server, options.token, TOPICS, (batch) => this.receive(batch));
    }
  }

  receive(batch) {
    // The operator's in and out act at once. Only the match is delayed.
    for (const message of batch) {
      if (message.topic === "hello") this.hidden = [];
      if (message.topic === "graphics") this.hidden = message.hidden;
    }
    const show = () => {
      for (const message of batch) {
        this.store.add(message);
        this.rally.add(message);
      }
      this.lastShown = clock();
      this.render();
    };
    if (this.options.delay) setTimeout(show, this.options.delay * 1000);
    else show();
  }

  render() {
    const { store, rally, options } = this;
    const look = [innerWidth, innerHeight, devicePixelRatio, Object.values(options.colours)].join();
    const live = this.playing && clock() - this.lastShown < 3 && !this.hidden.includes("all");
    const shown = new Set();
    for (const { name, root, render } of ELEMENTS) {
      const used = options.elements.includes(name);
      root.classList.toggle("unused", !used);
      const wanted = used && live && !this.hidden.includes(name);
      if (wanted && render({ store, rally, options, look, shown })) shown.add(name);
      root.classList.toggle("on", shown.has(name));
    }
  }

  setPlaying(playing) {
    this.playing = playing;
    this.render();
  }
}

const overlay = new Overlay();

// CasparCG's template functions. The graphic has one step, so `next` takes it out.
window.play = () => overlay.setPlaying(true);
window.stop = window.next = () => overlay.setPlaying(false);
window.update = (data) => overlay.configure(templateData(data));
