// Timing from inside the page. A picture counts from the animation frame that first has it loaded.
(() => {
  const picture = () => document.querySelector(".jp-OutputArea .lm-Widget img");
  const loaded = () => (picture()?.complete && picture().naturalWidth ? picture().src : null);
  const nextFrame = () => new Promise(requestAnimationFrame);

  window.timing = {
    /** Time from now, or from the next event of this type, to the next different picture. */
    begin(type) {
      let began = performance.now();
      const before = loaded();
      const restart = (event) => (began = event.timeStamp);
      if (type) addEventListener(type, restart, { capture: true, once: true });
      this.result = (async () => {
        while (!loaded() || loaded() === before) await nextFrame();
        await new Promise((painted) => setTimeout(painted));
        return performance.now() - began;
      })();
    },

    /** Drag the slider from end to end. Gives the different pictures shown a second. */
    async drag(milliseconds) {
      const slider = document.querySelector(".em-player input");
      const [seen, began] = [new Set(), performance.now()];
      for (let share = 0; share < 1; share = (performance.now() - began) / milliseconds) {
        slider.value = Math.round(share * slider.max);
        slider.dispatchEvent(new Event("input"));
        await nextFrame();
        if (loaded()) seen.add(loaded());
      }
      return (seen.size * 1000) / milliseconds;
    },
  };
})();
