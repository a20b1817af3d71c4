/**
 * Describes elements, and changes the page to match a description.
 *
 * A string is always a text node or an attribute's value. Nothing here parses HTML, so
 * no text from a sandbox can become markup.
 */

/**
 * Attributes by name, properties as `.name`, listeners as `onname`, and a `key` that
 * keeps an element with its item when a list changes.
 * @typedef {Record<string, unknown>} Props
 */
/** @typedef {{tag: string, key: unknown, props: Props, children: Child[]}} Tag */
/** @typedef {{key: unknown, inputs: unknown[], build: () => Tag}} Kept */
/** @typedef {Tag | Kept | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {{key: unknown, props: Props, inputs?: unknown[]}} Drawn */

const SVG = new Set(["svg", "path"]);

/** @type {WeakMap<Node, Drawn>} */
const drawn = new WeakMap();

/**
 * Describe an element. Its classes follow its name, as in `p.hint`.
 * @param {string} selector
 * @param {Props} props
 * @param {Children} children
 * @returns {Tag}
 */
export function h(selector, { key, ...props } = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  return { tag, key: key ?? selector, props, children };
}

/**
 * Describe an element that is built again only when one of its inputs is another.
 * @param {unknown} key
 * @param {unknown[]} inputs
 * @param {() => Tag} build
 * @returns {Kept}
 */
export function keep(key, inputs, build) {
  return { key, inputs, build };
}

/**
 * Give a node these children, changing only what differs.
 * @param {Element | ShadowRoot} parent
 * @param {Child} children
 */
export function render(parent, children) {
  /** @type {Map<unknown, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const key = drawn.get(node)?.key;
    spare.set(key, [...(spare.get(key) ?? []), node]);
  }
  const nodes = flatten(children).map((child) =>
    typeof child === "string"
      ? drawText(spare.get(undefined)?.shift(), child)
      : drawElement(/** @type {Element=} */ (spare.get(child.key)?.shift()), child),
  );
  for (const node of [...spare.values()].flat()) node.remove();
  arrange(parent, nodes);
}

/**
 * @param {Child} child
 * @returns {(Tag | Kept | string)[]}
 */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/**
 * Put nodes in order. The one with the focus stays, since moving it would lose that.
 * @param {Element | ShadowRoot} parent
 * @param {ChildNode[]} nodes
 */
function arrange(parent, nodes) {
  const focused = /** @type {ShadowRoot} */ (parent.getRootNode()).activeElement;
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || (focused && node.contains(focused))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {ChildNode | undefined} node
 * @param {string} text
 */
function drawText(node, text) {
  if (!node) return document.createTextNode(text);
  if (node.nodeValue !== text) node.nodeValue = text;
  return node;
}

/**
 * @param {Element | undefined} old
 * @param {Tag | Kept} child
 */
function drawElement(old, child) {
  const before = old && drawn.get(old);
  const inputs = "inputs" in child ? child.inputs : undefined;
  if (old && inputs?.every((each, index) => each === before?.inputs?.[index])) return old;

  const { tag, props, children } = "build" in child ? child.build() : child;
  const element = old ?? create(tag);
  // A custom element draws its own children, and a list's value needs its options.
  if (!tag.includes("-")) render(element, children);
  for (const name of Object.keys({ ...before?.props, ...props })) {
    setProp(element, name, props[name], before?.props[name]);
  }
  drawn.set(element, { key: child.key, props, inputs });
  return element;
}

/** @param {string} tag */
function create(tag) {
  return SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {unknown} value
 * @param {unknown} before
 */
function setProp(element, name, value, before) {
  const isProperty = name.startsWith(".");
  if (isProperty || name.startsWith("on")) {
    // The user may have changed a property since it was last drawn.
    const property = isProperty ? name.slice(1) : name;
    if (property.includes("-")) listen(element, name.slice(2), value, before);
    else if (Reflect.get(element, property) !== value) Reflect.set(element, property, value);
  } else if (value !== before) {
    if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
}

/**
 * @param {Element} element
 * @param {string} type
 * @param {unknown} listener
 * @param {unknown} before
 */
function listen(element, type, listener, before) {
  element.removeEventListener(type, /** @type {EventListener} */ (before));
  element.addEventListener(type, /** @type {EventListener} */ (listener));
}

/**
 * Return the control that an event came from.
 * @param {Event} event
 */
export function control(event) {
  return /** @type {HTMLInputElement} */ (event.currentTarget);
}
