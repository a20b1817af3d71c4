/** @typedef {{routerOptions: {routes: Record<string, {load(): Promise<void>}>}}} Router */

/**
 * Make sure that `ha-selector` is defined, or throw.
 *
 * The frontend loads it only with a page that uses it, and has no way to ask for it. So
 * this loads the code of the automation editor, as going there would.
 * @param {Element} element Any element of the panel.
 */
export async function loadPickers(element) {
  if (customElements.get("ha-selector")) return;
  const { host } = /** @type {ShadowRoot} */ (element.getRootNode());
  await load(host.closest("partial-panel-resolver"), "config");
  await load(document.createElement("ha-panel-config"), "automation");
  if (!customElements.get("ha-selector")) throw new Error("The editor has no ha-selector");
}

/**
 * @param {unknown} router
 * @param {string} page
 */
function load(router, page) {
  return /** @type {Router} */ (router).routerOptions.routes[page]?.load();
}
