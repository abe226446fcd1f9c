// The player stores frames and swaps them. Python draws them; there is no mathematics here.
//
// From the model: `film` {id, last, stops, timeline, first?, sameRun?}, `position` and `template`,
// which has every word that is shown, in the user's language.
// To Python: {want, film} or {click}.
// From Python: {film, position, html, alt} with a picture, {error}, or {download} with a file.

const IN_FLIGHT = 3;
const FIRST_STEPS = 3; // all that is fetched ahead for a player that nobody has touched
const NEIGHBOURS = 8; // fetched ahead on each side of the position
const REST_MS = 120; // the hand has stopped once it has been still this long
const DIAL_MS = 1500; // and has left a dial once no new film has come for this long
const MOST_FRAMES = 240;
const PATIENCE_MS = 4000;
const PLAY_MS = { step: 900, whole: 24000 };

/** The frames of one film, fetched in order of need. */
class Reel {
  constructor(film, ask, changed) {
    Object.assign(this, { film, ask, changed, wanted: 0 });
    Object.assign(this, { eager: false, touched: false, hurried: false, closed: false });
    this.frames = new Map(); // position → {image, html, alt} or {error}
    this.asked = new Map(); // position → when
    this.stops = new Set(film.stops);
    this.patience = PATIENCE_MS;
    this.late = false;
    if (!film.first) return;
    // A blob would have to load, and that waits behind all of the cell's other messages.
    const image = { src: `data:image/png;base64,${film.first.picture}` };
    this.frames.set(film.first.position, { ...film.first, image });
  }

  async receive({ position, html, alt, error }, png) {
    if (this.frames.has(position)) return;
    const image = error ? null : new Image();
    if (image) {
      image.src = URL.createObjectURL(new Blob([png]));
      await new Promise((loaded) => (image.onload = image.onerror = loaded));
    }
    if (this.closed || this.frames.has(position)) return URL.revokeObjectURL(image?.src);
    this.frames.set(position, { position, image, html, alt, error });
    this.asked.delete(position);
    Object.assign(this, { late: false, patience: PATIENCE_MS });
    if (this.frames.size > MOST_FRAMES) {
      const spare = [...this.frames.keys()].filter((p) => !this.stops.has(p));
      this.drop(this.byDistance(spare).pop());
    }
    this.changed();
  }

  byDistance(positions) {
    return positions.sort((a, b) => Math.abs(a - this.wanted) - Math.abs(b - this.wanted));
  }

  nearest() {
    const drawn = [...this.frames.keys()].filter((p) => this.frames.get(p).image);
    return this.frames.get(this.byDistance(drawn)[0]);
  }

  /** The positions worth having, the most urgent first. */
  needed() {
    const { wanted, film } = this;
    const near = Array.from({ length: NEIGHBOURS }, (_, i) => [wanted + i + 1, wanted - i - 1])
      .flat()
      .filter((p) => p >= 0 && p <= film.last);
    if (!this.eager) return this.hurried ? [] : [wanted];
    if (!this.touched) return [wanted, ...near.slice(0, FIRST_STEPS)];
    const stops = this.byDistance([...this.stops]);
    // In a fast drag, a frame between the stops would be out of date before it came.
    return this.hurried ? stops : [wanted, ...near, ...stops];
  }

  fetch() {
    for (const position of this.needed()) {
      if (this.asked.size >= IN_FLIGHT) break;
      if (this.frames.has(position) || this.asked.has(position)) continue;
      this.asked.set(position, performance.now());
      this.ask(position);
    }
  }

  /** Ask again for what has not come, less and less often. */
  retry() {
    const overdue = [...this.asked.values()].some((at) => performance.now() - at > this.patience);
    if (!overdue) return;
    this.asked.clear();
    Object.assign(this, { late: true, patience: Math.min(2 * this.patience, 8 * PATIENCE_MS) });
    this.changed();
  }

  drop(position) {
    URL.revokeObjectURL(this.frames.get(position).image?.src);
    this.frames.delete(position);
  }

  close() {
    this.closed = true;
    [...this.frames.keys()].forEach((position) => this.drop(position));
  }
}

function download(message, content) {
  if (message.taken) return; // by another view of the same widget
  message.taken = true;
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: message.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Shrink the arithmetic until it fits, or is as small as the style sheet allows. */
function fit(side) {
  if (!side) return;
  for (const scale of [1, 0.92, 0.84, 0.76, 0.68, 0.6]) {
    side.style.setProperty("--scale", scale);
    if (!side.classList.toggle("em-long", side.scrollHeight > side.clientHeight + 1)) return;
  }
}

function render({ model, el }) {
  const root = el.appendChild(document.createElement("div"));
  root.className = "em-player tex2jax_ignore mathjax_ignore";
  root.tabIndex = -1; // a click anywhere in it brings the keys here
  root.innerHTML = model.get("template");
  const find = (selector) => root.querySelector(selector);
  const [slider, picture, playButton, notice] = ["input", "img", "[data-do=play]", ".em-notice"].map(find);
  root.lang = find("[lang]").lang;
  let reel, shown, playing, resting, dialling;
  let [visible, touched] = [false, false];

  const position = () => Math.max(0, Math.min(model.get("position"), reel.film.last));

  function show(frame) {
    shown = frame;
    picture.src = frame.image.src;
    picture.alt = frame.alt;
    const reading = find(".em-words").contains(document.activeElement);
    find(".em-words").innerHTML = frame.html;
    if (reading) (find(".em-side") ?? root).focus({ preventScroll: true });
    fit(find(".em-side"));
    find(".em-frame").dataset.position = frame.position;
    slider.setAttribute("aria-valuetext", find(".em-badge").textContent);
    if (!playing && root.contains(document.activeElement)) {
      find(".em-spoken").textContent = find(".em-caption").textContent;
    }
  }

  function update() {
    const [wanted, last] = [position(), reel.film.last];
    Object.assign(reel, { wanted, touched, eager: visible && !dialling });
    const frame = reel.nearest();
    if (frame && frame !== shown) show(frame);
    Object.assign(slider, { max: last, value: wanted });
    // How long the run is would answer a question that the learner may just have been asked.
    find(".em-count").textContent = wanted ? `${wanted} / ${last}` : "0";
    find(".em-count").style.minWidth = `${2 * String(last).length + 2}ch`;
    find("[data-do=back]").classList.toggle("em-spent", wanted === 0);
    find("[data-do=next]").classList.toggle("em-spent", wanted === last);
    const waiting = reel.late && !reel.frames.has(wanted);
    notice.textContent = reel.frames.get(wanted)?.error ?? (waiting ? notice.dataset.waiting : "");
    reel.fetch();
  }

  function load() {
    const film = model.get("film");
    if (!film.stops) return; // the widget has been closed
    if (!film.sameRun) pause();
    const replacing = Boolean(reel?.film.first);
    reel?.close();
    reel = new Reel(film, (want) => model.send({ want, film: film.id }), update);
    find(".em-transport").hidden = !film.timeline;
    picture.classList.toggle("em-clickable", Boolean(model.get("clickable")));
    // While the learner is turning a dial, fetching ahead would only delay the next film.
    clearTimeout(dialling);
    dialling = replacing && setTimeout(fetchAhead, DIAL_MS);
    update();
  }

  function fetchAhead() {
    dialling = clearTimeout(dialling);
    update();
  }

  /** Not on hovering, since a page that is scrolled passes under the pointer. */
  function touch() {
    touched = true;
    fetchAhead();
  }

  function go(to) {
    touched = true;
    model.set("position", Math.max(0, Math.min(to, reel.film.last)));
    if (!reel.hurried) requestAnimationFrame(() => setTimeout(() => model.save_changes()));
  }

  function drag(to) {
    const spacing = reel.film.last / reel.film.stops.length;
    if (Math.abs(to - position()) > Math.max(NEIGHBOURS, spacing / 3)) hurry();
    seek(to);
  }

  function hurry() {
    reel.hurried = true;
    clearTimeout(resting);
    resting = setTimeout(() => {
      reel.hurried = false;
      model.save_changes();
      update();
    }, REST_MS);
  }

  function pause() {
    clearInterval(playing);
    playing = undefined;
    playButton.textContent = playButton.dataset.play;
  }

  function play() {
    const { stops, last } = reel.film;
    const advance = () => {
      go(stops.find((stop) => stop > position()) ?? last);
      if (position() === last) pause();
    };
    playing = setInterval(advance, Math.min(PLAY_MS.step, PLAY_MS.whole / stops.length));
    playButton.textContent = playButton.dataset.pause;
    position() === last && last > 0 ? go(0) : advance();
  }

  const seek = (to) => (pause(), go(to));
  const actions = {
    back: () => seek(position() - 1),
    next: () => seek(position() + 1),
    play: () => (playing ? pause() : play()),
    present: () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen()),
  };
  const keys = {
    ArrowLeft: actions.back,
    ArrowRight: actions.next,
    PageUp: actions.back,
    PageDown: actions.next,
    Home: () => seek(0),
    End: () => seek(reel.film.last),
  };

  for (const [name, action] of Object.entries(actions)) {
    find(`[data-do=${name}]`).addEventListener("click", (event) => {
      event.currentTarget.focus(); // Safari does not, and the keys go to whatever has the focus
      action();
    });
  }
  find("[data-do=present]").hidden = !document.fullscreenEnabled;
  slider.addEventListener("input", () => drag(slider.valueAsNumber));
  find(".em-transport").addEventListener("pointerenter", fetchAhead);
  root.addEventListener("focusin", touch);
  picture.addEventListener("click", ({ offsetX, offsetY }) => {
    const click = [offsetX / picture.clientWidth, offsetY / picture.clientHeight];
    if (model.get("clickable")) model.send({ click });
  });

  /** It takes its own keys only, and leaves such as Ctrl+S to the page. */
  function keyPressed(event) {
    const { key, target } = event;
    const presenting = root.matches(":fullscreen");
    if (!presenting && !root.contains(target)) return;
    if (event.altKey || event.ctrlKey || event.metaKey || (event.shiftKey && !presenting)) return;
    const native = /^Arrow/.test(key) ? "input, .em-side" : /^(Enter| )$/.test(key) && "button";
    // A clicker's other keys, such as B for a blank screen, must not edit the notebook behind.
    if (presenting || key in keys || (native && target.matches(native))) event.stopPropagation();
    if (!(key in keys) || !reel.film.timeline) return;
    event.preventDefault();
    keys[key]();
  }
  addEventListener("keydown", keyPressed, true);

  const handlers = {
    "change:film": load,
    "change:position": update,
    "msg:custom": (message, buffers) => {
      if (message.download) download(message, buffers[0]);
      else if (message.film === reel.film.id) reel.receive(message, buffers[0]);
    },
  };
  Object.entries(handlers).forEach(([event, handler]) => model.on(event, handler));
  const watcher = new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    update();
  });
  load();
  watcher.observe(root);
  const sizer = new ResizeObserver(() => fit(find(".em-side")));
  [picture, root].forEach((part) => sizer.observe(part));
  const clock = setInterval(() => reel.retry(), 500);

  return () => {
    Object.entries(handlers).forEach(([event, handler]) => model.off(event, handler));
    [watcher, sizer].forEach((observer) => observer.disconnect());
    removeEventListener("keydown", keyPressed, true);
    clearInterval(clock);
    [resting, dialling].forEach(clearTimeout);
    pause();
    reel.close();
  };
}

export default { render };
