// Times the page from outside. A frame's cost is its script, the style and layout that
// this leaves to do, and the handling of the messages that came since the frame before.
{
  const probe = (window.probe = { commits: [], frames: [], scrubbed: false });
  let owed = 0;
  const timed = (work) => {
    const start = performance.now();
    work();
    owed += performance.now() - start;
  };

  const onmessage = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
  Object.defineProperty(WebSocket.prototype, "onmessage", {
    set(handle) {
      onmessage.set.call(this, (message) => {
        const arrived = Date.now();
        timed(() => handle(message));
        if (!this.url.endsWith("/feed")) return;
        for (const { event } of JSON.parse(message.data).entries ?? []) {
          if (event?.store?.revision) probe.commits.push(arrived - Date.parse(event.time) - event.micros / 1000);
        }
      });
    },
  });

  const request = requestAnimationFrame;
  let latest = 0;
  window.requestAnimationFrame = (draw) =>
    request((now) => {
      timed(() => {
        draw(now);
        document.body.getBoundingClientRect();
      });
      probe.frames.push(owed + (now === latest ? (probe.frames.pop() ?? 0) : 0));
      [owed, latest] = [0, now];
    });

  probe.scrub = (moves) => {
    const scrubber = document.querySelector("#scrubber");
    const move = (i) => {
      timed(() => {
        scrubber.value = scrubber.max * Math.abs(Math.cos(i / 30));
        scrubber.dispatchEvent(new Event("input"));
      });
      if (i < moves) request(() => move(i + 1));
      else probe.scrubbed = true;
    };
    move(0);
    return moves;
  };

  probe.loaded = () => {
    const all = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
    const later = all.find(({ name }) => /\/(editor|terminal)\.hash/.test(name)).startTime;
    const sum = (entries) => entries.reduce((bytes, { transferSize }) => bytes + transferSize, 0);
    return [sum(all.filter(({ startTime }) => startTime < later)), sum(all)];
  };
}
