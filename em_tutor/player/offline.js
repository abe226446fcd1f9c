// Follows player.js in an exported page, and stands in for the kernel.

const { template, frames } = JSON.parse(document.getElementById("film").textContent);
const stops = [...frames.keys()];
const film = { id: 0, last: stops.length - 1, stops, timeline: true };
const state = { template, film, position: 0 };
const listeners = {};

render({
  el: document.getElementById("player"),
  model: {
    get: (name) => state[name],
    set(name, value) {
      state[name] = value;
      listeners[`change:${name}`]();
    },
    on: (event, listener) => (listeners[event] = listener),
    save_changes() {},
    send({ want }) {
      const picture = Uint8Array.from(atob(frames[want].picture), (byte) => byte.charCodeAt(0));
      listeners["msg:custom"]({ ...frames[want], film: 0, position: want }, [picture]);
    },
  },
});

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => (document.body.dataset.jpThemeLight = !dark.matches);
dark.onchange();
document.querySelector("[data-do=next]").focus(); // so that a clicker works at once
