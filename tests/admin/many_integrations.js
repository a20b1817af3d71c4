// Feeds a second panel 150 sandboxes, and counts the rows that each change touches.
async (real) => {
  const listeners = new Set();
  const connection = {
    addEventListener() {},
    removeEventListener() {},
    async subscribeMessage(listener) {
      listeners.add(listener);
      return async () => listeners.delete(listener);
    },
  };
  const frame = () => new Promise(requestAnimationFrame);
  const send = (news) => listeners.forEach((listener) => listener(news));
  const each = (make) =>
    Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`d${n}`, make(n)]));
  const row = (n) => ({
    name: `Device ${n}`, group: `d${n}`, reason: "custom", health: "running", needs: [],
  });

  const panel = document.createElement("sandbox-panel");
  panel.hass = { ...real.hass, connection };
  real.after(panel);
  send({
    integrations: each(row),
    usage: each((n) => [10 * n, 1]),
    history: each((n) => [[0, n, 1], [10, n, 2]]),
  });
  while (!panel.shadowRoot.querySelector("tbody tr")) await frame();
  const body = panel.shadowRoot.querySelector("tbody");
  await frame();

  async function touchedBy(change) {
    const rows = new Set();
    const observer = new MutationObserver((records) => {
      for (const { target, addedNodes } of records) {
        const nodes = target === body ? addedNodes : [target];
        for (const node of nodes) rows.add((node.closest ? node : node.parentNode).closest("tr"));
      }
    });
    observer.observe(body, { subtree: true, childList: true, attributes: true, characterData: true });
    change();
    await frame();
    observer.disconnect();
    return rows.size;
  }

  const result = {
    rows: body.children.length,
    touchedByAState: await touchedBy(() => (panel.hass = { ...panel.hass, states: {} })),
    touchedByOneFigure: await touchedBy(() => send({ usage: { d7: [71, 9] } })),
    touchedByOneRow: await touchedBy(() =>
      send({ integrations: { d9: { ...row(9), health: "crashing" } } }),
    ),
  };
  const link = body.querySelector("a[href='/sandbox/d3']");
  link.focus();
  send({ usage: { d3: [9000, 1] } });
  await frame();
  result.keepsFocus = body.firstChild.contains(link) && panel.shadowRoot.activeElement === link;
  panel.remove();
  await frame();
  return { ...result, subscriptionsLeft: listeners.size };
}
