// Looks after the stock controls of one widget, and says so when no kernel is behind them.
//
// To Python: {ping} after a control is used; {entered} with a box's text, on Enter; and
// {elsewhere} outside JupyterLab and Notebook, where no style can hide the stored picture.
// From Python: {pong}. From the model: `notices`, what to say in each state of the kernel.

const PATIENCE_MS = 2000;

/** ipywidgets leaves its sliders' handles without a name for screen readers. */
function nameSliders(screen) {
  for (const handle of screen.querySelectorAll(".noUi-handle")) {
    handle.ariaLabel ??= handle.closest(".widget-slider").querySelector("label").textContent || null;
  }
}

const isAnswer = (node) => node.matches?.(".em-message[role=alert], .em-quiz .em-message");

function watch(screen, notice, model, signal) {
  let [pinged, since, unreachable] = [0, Infinity, false];

  function update() {
    const gone = unreachable || screen.classList.contains("jupyter-widgets-disconnected");
    const state = gone ? "gone" : performance.now() - since > PATIENCE_MS ? "waiting" : "there";
    if (screen.dataset.kernel !== state) notice.textContent = model.get("notices")[state] ?? "";
    screen.dataset.kernel = state;
    nameSliders(screen);
  }

  function send(message) {
    try {
      model.send(message);
      unreachable = false;
    } catch {
      unreachable = true;
    }
    update();
    if (screen.dataset.kernel === "gone") notice.scrollIntoView({ block: "nearest" });
  }

  /** It queues behind the control's own message, so it is answered once that has been dealt with. */
  function ping({ target }) {
    if (target.closest(".em-player") && !target.closest(".em-clickable")) return;
    since = Math.min(since, performance.now());
    setTimeout(() => send({ ping: ++pinged }));
  }

  function keyPressed(event) {
    const { key, target } = event;
    if (target.closest(".em-player")) return;
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.shiftKey);
    const pressing = plain && ["Enter", " "].includes(key);
    const moving = plain && /^(Arrow|Page|Home$|End$)/.test(key);
    const choosing = plain && target.matches("select") && key.length === 1;
    // JupyterLab leaves alone a key whose target carries this mark.
    target.toggleAttribute("data-lm-suppress-shortcuts", pressing || moving || choosing);
    if (!pressing || !target.closest(".em-once")) return;
    if (event.repeat) event.preventDefault();
    else if (key === "Enter" && !event.isComposing && target.matches("input")) send({ entered: target.value });
  }

  /** The second half of a double click would land on whatever the first has put there. */
  function clicked(event) {
    if (event.detail > 1 && event.target.closest(".em-once")) event.stopPropagation();
    else ping(event);
  }

  /** Scrolling the page must not turn the number that happens to be under the pointer. */
  const scrolled = ({ target }) => target.matches("[type=number]:focus") && target.blur();

  const options = { capture: true, signal };
  addEventListener("keydown", (event) => screen.contains(event.target) && keyPressed(event), options);
  screen.addEventListener("click", clicked, options);
  screen.addEventListener("wheel", scrolled, { ...options, passive: true });
  for (const type of ["change", "keyup"]) screen.addEventListener(type, ping, options);
  // An answer to what the learner has just done must not land below the fold.
  const messages = new MutationObserver((changes) => {
    const said = changes.flatMap(({ addedNodes }) => [...addedNodes]).findLast(isAnswer);
    if (screen.contains(document.activeElement)) said?.scrollIntoView({ block: "nearest" });
  });
  messages.observe(screen, { childList: true, subtree: true });
  signal.addEventListener("abort", () => messages.disconnect());
  model.on("msg:custom", () => ((since = Infinity), update()));
  screen.lang = model.get("language"); // or Chinese may get a Japanese font, and an English voice
  if (!screen.closest(".jp-OutputArea")) send({ elsewhere: true });
  update();
  return update;
}

function render({ model, el }) {
  const notice = el.appendChild(document.createElement("p"));
  notice.setAttribute("role", "alert");
  el.classList.add("em-kernel");
  const listening = new AbortController();
  let update;

  function tick() {
    const screen = el.isConnected && el.closest(".em-screen");
    // A widget inside another is looked after by the outer one.
    if (screen && !screen.parentElement.closest(".em-screen")) {
      update ??= watch(screen, notice, model, listening.signal);
    }
    update?.();
    clock = setTimeout(tick, screen ? 300 : 40);
  }

  let clock = setTimeout(tick);
  return () => (clearTimeout(clock), listening.abort());
}

export default { render };
