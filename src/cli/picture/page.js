"use strict";
// Text from the data reaches the page only as text nodes, never as markup.

/**
 * @typedef {[depth: number, label: number, change: string]} Row
 * @typedef {{ rule: string, place: string, batch: string, iteration: number, rows: Row[] }} Step
 * @typedef {{ title: string, input: string, notes: string[], start: Row[], steps: Step[] }} Run
 * @typedef {{ left: number, top: number, width: number, height: number }} Box
 * @typedef {{ row: Row, at: number, depth: number, parent?: TreeNode, children: TreeNode[], size: number,
 *             holdsChange: boolean, isFolded: boolean, x: number, box: Box }} TreeNode
 * @typedef {{ edges: [number, number][], shift: number }} Contour A subtree's left and right edge at each depth, the deepest first.
 */

const $ = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ ($(id));
const select = (/** @type {string} */ id) => /** @type {HTMLSelectElement} */ ($(id));

/** @type {{ runs: Run[], labels: string[], sources: Record<string, string> }} */
const { runs, labels, sources } = JSON.parse($("data").textContent ?? "");
/** @type {Record<string, string>} */
const CLASSES = { "+": "added", "-": "removed", "^": "moved" };
const SVG = "http://www.w3.org/2000/svg";
const GAP = 26, MARGIN = 24;
/** Below this scale labels are hard to read, so a step shows its change and not the whole tree. */
const READABLE = 0.75;
const ZOOM_STEP = 1.25, MIN_SCALE = 0.001, MAX_SCALE = 3;
/** Folding fewer nodes saves no room. */
const MIN_FOLDED = 3;

const view = $("view");
let run = runs[0], shown = 0, scale = 1;
/** The steps that pass the filter, after the input. */
let listed = [0];
/** The rows that the reader has folded or unfolded in this step. */
const toggled = new Set();
/** @type {{ whole: Box, change?: Box }} */
let drawn;

/** The rows of one side of a step. If none of them has changed, the one at the place of the change is marked. */
function side(/** @type {Row[]} */ rows, /** @type {string} */ hidden) {
  const kept = rows.filter(([, , change]) => change !== hidden);
  if (kept.some(([, , change]) => change in CLASSES)) return kept;
  const at = Math.min(rows.findIndex(([, , change]) => change === hidden), kept.length - 1);
  return at < 0 ? kept : kept.with(at, [kept[at][0], kept[at][1], "^"]);
}

/** The nodes that are not folded away, parents first. Nothing here recurses, since a tree may be very deep. */
function visibleNodes(/** @type {Row[]} */ rows) {
  /** @type {TreeNode[]} */
  const path = [];
  const nodes = rows.map((row, at) => {
    path.length = Math.min(path.length, row[0]);
    const box = { left: 0, top: 0, width: 0, height: 0 };
    /** @type {TreeNode} */
    const node = {
      row, at, depth: path.length, parent: path.at(-1), children: [], size: 1,
      holdsChange: row[2] in CLASSES, isFolded: false, x: 0, box,
    };
    node.parent?.children.push(node);
    path.push(node);
    return node;
  });
  for (const { parent, size, holdsChange } of nodes.toReversed()) {
    if (parent) Object.assign(parent, { size: parent.size + size, holdsChange: parent.holdsChange || holdsChange });
  }
  const visible = [];
  for (let at = 0; at < nodes.length; at += nodes[at].isFolded ? nodes[at].size : 1) {
    const node = nodes[at];
    const isIdle = !node.holdsChange && node.parent?.holdsChange === true && node.size > MIN_FOLDED;
    node.isFolded = (input("fold").checked && isIdle) !== toggled.has(at);
    visible.push(node);
  }
  return visible;
}

/** Puts a subtree as close to those on its left as their contours allow. It returns the joint contour. */
function join(/** @type {Contour} */ left, /** @type {Contour} */ right, /** @type {TreeNode} */ root) {
  const shared = Math.min(left.edges.length, right.edges.length);
  const levels = Array.from({ length: shared }, (_, depth) => [left, right].map(({ edges }) => edges[edges.length - 1 - depth]));
  root.x = levels.reduce((x, [one, other]) => Math.max(x, one[1] + left.shift + GAP - other[0] - right.shift), -Infinity);
  right.shift += root.x;
  for (const [one, other] of levels) {
    one[1] = other[1] + right.shift - left.shift;
    other[0] = one[0] + left.shift - right.shift;
  }
  return left.edges.length > shared ? left : right;
}

/** Gives each measured node its place: a parent is centred over its children. It returns the top of each depth. */
function arrange(/** @type {TreeNode[]} */ nodes) {
  /** @type {Map<TreeNode, Contour>} */
  const contours = new Map();
  /** @type {number[]} */
  const heights = [];
  for (const node of nodes.toReversed()) {
    const children = node.isFolded ? [] : node.children;
    /** @type {Contour | undefined} */
    let contour;
    for (const child of children) {
      const own = /** @type {Contour} */ (contours.get(child));
      contour = contour ? join(contour, own, child) : own;
    }
    contour ??= { edges: [], shift: 0 };
    const middle = (children.at(-1)?.x ?? 0) / 2;
    for (const child of children) child.x -= middle;
    contour.shift -= middle;
    contour.edges.push([-node.box.width / 2 - contour.shift, node.box.width / 2 - contour.shift]);
    contours.set(node, contour);
    heights[node.depth] = Math.max(heights[node.depth] ?? 0, node.box.height);
  }
  const tops = [MARGIN];
  heights.forEach((height, depth) => tops.push(tops[depth] + height + GAP));
  for (const node of nodes) node.x += node.parent?.x ?? 0;
  const leftmost = nodes.reduce((least, { x, box }) => Math.min(least, x - box.width / 2), 0);
  for (const node of nodes) {
    node.x += MARGIN - leftmost;
    Object.assign(node.box, { left: node.x - node.box.width / 2, top: tops[node.depth] });
  }
  return tops;
}

/** The box around some nodes, with a margin. */
function around(/** @type {TreeNode[]} */ nodes) {
  const least = (/** @type {(box: Box) => number} */ edge) => nodes.reduce((min, { box }) => Math.min(min, edge(box)), Infinity) - MARGIN;
  const left = least((box) => box.left), top = least((box) => box.top);
  return { left, top, width: -least((box) => -box.left - box.width) - left, height: -least((box) => -box.top - box.height) - top };
}

/** For each row that takes the place of one other, that row, and the other way round. */
function counterparts(/** @type {Row[]} */ rows) {
  /** @type {Map<Row, Row>} */
  const found = new Map();
  for (const { index } of rows.map(([, , change]) => (change in CLASSES ? change : " ")).join("").matchAll(/(?<!\S)-\+(?!\S)/g)) {
    found.set(rows[index], rows[index + 1]).set(rows[index + 1], rows[index]);
  }
  return found;
}

/** A label, with the words marked in which it differs from another that starts alike. */
function caption(/** @type {string} */ label, other = label) {
  const [words, others] = [label, other].map((text) => text.split(/\b/));
  const span = document.createElement("span"), start = words.findIndex((word, at) => word !== others[at]);
  if (start <= 0) return Object.assign(span, { textContent: label });
  let end = words.length;
  while (end > start && others.length > start && words[end - 1] === others.pop()) end--;
  const mark = Object.assign(document.createElement("mark"), { textContent: words.slice(start, end).join("") });
  span.append(words.slice(0, start).join(""), mark, words.slice(end).join(""));
  return span;
}

function folder(/** @type {TreeNode} */ node) {
  const button = Object.assign(document.createElement("button"), { className: "folder", id: `folder-${node.at}` });
  button.textContent = node.isFolded ? `${node.size - 1} more` : "fold";
  button.setAttribute("aria-expanded", String(!node.isFolded));
  Object.assign(button.style, { left: `${node.x}px`, top: `${node.box.top + node.box.height}px` });
  button.onclick = () => {
    const before = button.getBoundingClientRect();
    if (!toggled.delete(node.at)) toggled.add(node.at);
    draw();
    // The node stays under the pointer.
    const after = $(button.id).getBoundingClientRect();
    view.scrollBy(after.left - before.left, after.top - before.top);
    $(button.id).focus({ preventScroll: true });
  };
  return button;
}

function draw() {
  const step = run.steps[shown - 1];
  const nodes = visibleNodes(step ? side(step.rows, input("before").checked ? "+" : "-") : run.start);
  const svg = document.createElementNS(SVG, "svg"), edges = svg.appendChild(document.createElementNS(SVG, "path"));
  $("tree").replaceChildren(svg);
  const replaced = counterparts(step?.rows ?? []);
  const elements = nodes.map(({ row }) => {
    const [, label, change] = row;
    const element = $("tree").appendChild(document.createElement("div"));
    element.className = `node ${CLASSES[change] ?? ""}`;
    element.append(caption(labels[label], labels[(replaced.get(row) ?? row)[1]]));
    return element;
  });
  nodes.forEach(({ box }, at) => Object.assign(box, { width: elements[at].offsetWidth, height: elements[at].offsetHeight }));
  const tops = arrange(nodes);
  nodes.forEach((node, at) => {
    Object.assign(elements[at].style, { left: `${node.box.left}px`, top: `${node.box.top}px` });
    if (node.children.length) elements[at].after(folder(node));
  });
  const lines = nodes.map(({ parent, x, depth }) =>
    parent ? `M${parent.x} ${parent.box.top + parent.box.height} V${tops[depth] - GAP / 2} H${x} V${tops[depth]}` : "");
  edges.setAttribute("d", lines.join(""));
  const changed = nodes.filter(({ row }) => row[2] in CLASSES);
  drawn = { whole: around(nodes), change: changed.length ? around(changed) : undefined };
  Object.assign($("tree").style, { width: `${drawn.whole.width}px`, height: `${drawn.whole.height}px` });
  setScale(scale);
}

function setScale(/** @type {number} */ wanted) {
  scale = Math.max(MIN_SCALE, Math.min(MAX_SCALE, wanted));
  Object.assign($("tree").style, { transform: `scale(${scale})`, strokeWidth: 1.5 / Math.min(1, 1.5 * scale) });
  Object.assign($("canvas").style, { width: `${drawn.whole.width * scale}px`, height: `${drawn.whole.height * scale}px` });
  $("zoom").textContent = `${Math.round(scale * 100)}%`;
}

/** Zooms about a point of the window, or about the middle of the view. */
function zoom(/** @type {number} */ factor, x = view.offsetLeft + view.clientWidth / 2, y = view.offsetTop + view.clientHeight / 2) {
  const before = $("canvas").getBoundingClientRect(), old = scale;
  setScale(scale * factor);
  const after = $("canvas").getBoundingClientRect();
  view.scrollBy(after.left + (x - before.left) * scale / old - x, after.top + (y - before.top) * scale / old - y);
}

const scaleToFit = (/** @type {Box} */ box) => Math.min(1, (view.offsetWidth - 2) / box.width, (view.offsetHeight - 2) / box.height);

/** Shows the whole tree if it can be read so, or if nothing in it has changed. Else it shows the change. */
function frame() {
  const { whole, change } = drawn;
  setScale(change ? Math.max(scaleToFit(whole), Math.min(READABLE, scaleToFit(change))) : scaleToFit(whole));
  const { left, top, width, height } = change ?? whole;
  view.scrollTo((left + width / 2) * scale - view.clientWidth / 2, (top + height / 2) * scale - view.clientHeight / 2);
}

function show(/** @type {number} */ number) {
  shown = number;
  const step = run.steps[shown - 1], position = listed.indexOf(shown);
  input("slider").valueAsNumber = select("steps").selectedIndex = position;
  $("position").textContent = `Step ${shown} of ${run.steps.length}`;
  input("back").disabled = input("before").disabled = !step;
  input("next").disabled = position === listed.length - 1;
  $("rule").textContent = step?.rule ?? "Input";
  $("place").textContent = step ? `${step.reversed ? "reversed · " : ""}${step.place} · batch ${step.batch}, iteration ${step.iteration}` : run.title;
  $("source").textContent = step ? sources[step.place] ?? "" : run.input;
  toggled.clear();
  draw();
  frame();
}

function move(/** @type {number} */ distance) {
  show(listed[Math.max(0, Math.min(listed.length - 1, listed.indexOf(shown) + distance))]);
}

function list() {
  const rule = select("filter").value;
  listed = [0, ...run.steps.flatMap((step, at) => (!rule || step.rule === rule ? [at + 1] : []))];
  input("slider").max = String(listed.length - 1);
  $("steps").replaceChildren();
  for (const number of listed) select("steps").add(new Option(number ? `${number}. ${run.steps[number - 1].rule}` : "Input"));
  show(rule ? listed.find((number) => number > 0 && number >= shown) ?? listed[1] : shown);
}

function choose(/** @type {number} */ number) {
  [run, shown] = [runs[number], 0];
  document.title = `${run.title} · treewright`;
  $("notes").textContent = run.notes.join("\n");
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { rule } of run.steps) counts.set(rule, (counts.get(rule) ?? 0) + 1);
  $("filter").replaceChildren(new Option(`All rules (${run.steps.length})`, ""));
  for (const rule of [...counts.keys()].sort()) select("filter").add(new Option(`${rule} (${counts.get(rule)})`, rule));
  list();
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => move(-1),
  ArrowRight: () => move(1),
  Home: () => move(-Infinity),
  End: () => move(Infinity),
  b: () => $("before").click(),
  u: () => $("fold").click(),
  f: () => $("fit").click(),
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  "/": () => $("filter").focus(),
  Escape: () => view.focus(),
};

runs.forEach((one, at) => select("runs").add(new Option(`${at + 1}. ${one.title}`)));
$("runs").hidden = runs.length === 1;
$("runs").onchange = () => choose(select("runs").selectedIndex);
$("filter").onchange = list;
$("steps").onchange = () => show(listed[select("steps").selectedIndex]);
$("slider").oninput = () => show(listed[input("slider").valueAsNumber]);
$("before").onchange = $("fold").onchange = () => show(shown);
$("back").onclick = KEYS.ArrowLeft;
$("next").onclick = KEYS.ArrowRight;
$("smaller").onclick = KEYS["-"];
$("larger").onclick = KEYS["+"];
$("fit").onclick = () => setScale(scaleToFit(drawn.whole));
window.onresize = frame;
document.onkeydown = (event) => {
  const isLetter = event.key.length === 1, act = KEYS[isLetter ? event.key.toLowerCase() : event.key];
  // In the list of rules, letters choose one.
  if (!act || event.altKey || event.ctrlKey || event.metaKey || (isLetter && event.target === $("filter"))) return;
  event.preventDefault();
  act();
};
view.addEventListener("wheel", (event) => {
  // A pinch arrives as this too.
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 100), event.clientX, event.clientY);
}, { passive: false });
$("canvas").onpointerdown = (event) => {
  if (event.pointerType !== "mouse" || /** @type {Element} */ (event.target).closest(".node, .folder")) return;
  event.preventDefault();
  $("canvas").setPointerCapture(event.pointerId);
};
$("canvas").onpointermove = (event) => {
  if ($("canvas").hasPointerCapture(event.pointerId) && event.pointerType === "mouse") view.scrollBy(-event.movementX, -event.movementY);
};
choose(0);
