// Draws the report that is embedded in the page. Names come from untrusted files, and only ever become text nodes.
// The table makes only the rows that are in view and the chart is one canvas, so neither grows with the trace.
"use strict";

/**
 * These mirror report/mod.rs.
 * @typedef {keyof typeof COLOURS} Phase
 * @typedef {{at: number, thread: number, site: number | null, step?: [Phase, number | null]}} Cause
 * @typedef {{name: string, loader: number, source: number, loaded: Cause | null, initialised: Cause | null,
 *   unloaded?: number, time: number[]}} Class
 * @typedef {{name: string, parent: number | null, path: number[], state: string}} Loader
 * @typedef {{class: number, method: string, file: string | null, line: number | null}} Site
 * @typedef {{kind: string, fatal: boolean, title: string, facts: string[], fix: string | null,
 *   listings: {title: string, lines: string[]}[]}} Problem
 * @typedef {[phase: Phase, label: number | string, thread: number, depth: number, start: number, duration: number]} Span
 * @typedef {{arguments: string[], ending: string, duration: number, problems: Problem[], notes: string[],
 *   threads: string[], sources: string[], sites: Site[], loaders: Loader[], classes: Class[], spans: Span[]}} Trace
 */

/** In the order of a class's times. */
const COLOURS = {
  find: "#8fbcf5", define: "#6fd0c0", link: "#c3aef0", verify: "#f2a0bd", initialise: "#f7c46c", wait: "#c2c8d2",
};
const ROW_HEIGHT = 26;
const BAR_HEIGHT = 18;
const AXIS_HEIGHT = 22;
const MOST_LEVELS = 40;
const LOADERS_AT_A_TIME = 300;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @type {Trace} */
const trace = JSON.parse(byId("data", HTMLScriptElement).text);

/** @param {number} nanos */
const millis = (nanos) => `${(nanos / 1e6).toFixed(nanos < 1e8 ? 2 : 0)} ms`;
/** @param {number} count */
const counted = (count) => count.toLocaleString("en");
/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
/** @param {number} source */
const shortSource = (source) => trace.sources[source].replace(/^.*\/(?=.)/, "");
/** @param {Loader} loader */
const shortLoader = (loader) => loader.name.replace(/^[\w.$]*[.$]/, "");
/** @param {[string, string]} pair */
const definition = ([term, value]) => [make("dt", "", term), make("dd", "", value)];

/** @param {Cause | null} cause */
function culprit(cause) {
  if (cause?.step) {
    const [phase, other] = cause.step;
    return `to ${phase} ${other === null ? "a class that failed" : trace.classes[other].name}`;
  }
  return cause ? describeSite(cause.site) : "the archive";
}

/** @param {number | null} id */
function describeSite(id) {
  if (id === null) return "the VM";
  const { class: holder, method, file, line } = trace.sites[id];
  return `${trace.classes[holder].name}.${method}(${file ?? "Unknown Source"}${line === null ? "" : `:${line}`})`;
}

/** @param {Cause} cause */
function describeCause(cause) {
  const step = cause.step ? `${culprit(cause)}, ` : "";
  return `at ${millis(cause.at)}, ${step}by ${describeSite(cause.site)}, in thread "${trace.threads[cause.thread]}"`;
}

function showSummary() {
  byId("command", HTMLElement).textContent = trace.arguments.join(" ");
  /** @type {[string, string][]} */
  const figures = [
    ["Problems", counted(trace.problems.length)],
    ["Classes", counted(trace.classes.length)],
    ["Loaders", counted(trace.loaders.length)],
    ["Time", millis(trace.duration)],
    ["End", trace.ending],
  ];
  byId("figures", HTMLElement).append(...figures.map((figure) => make("div", "", ...definition(figure))));
  byId("notes", HTMLElement).append(...trace.notes.map((note) => make("li", "", `Note: ${note}.`)));
}

/**
 * @param {Problem} problem
 * @param {number} index
 */
function problemCard({ kind, fatal, title, facts, fix, listings }, index) {
  const [headline, ...rest] = title.split("\n");
  const card = make("details", fatal ? "fatal" : "", make("summary", "", make("span", "tag", kind), headline));
  card.open = index === 0;
  if (rest.length) card.append(make("pre", "", rest.join("\n")));
  card.append(make("ul", "", ...facts.map((fact) => make("li", "", fact))));
  if (fix !== null) card.append(make("p", "fix", make("b", "", "Fix: "), fix));
  for (const listing of listings) {
    const lines = make("details", "", make("summary", "", listing.title), make("pre", "", listing.lines.join("\n")));
    lines.open = kind === "leak";
    card.append(lines);
  }
  return card;
}

function showProblems() {
  const cards = trace.problems.map(problemCard);
  byId("problems", HTMLElement).append(...(cards.length ? cards : [make("p", "", "No problems were found.")]));
}

class ClassTable {
  /** @type {{title: string, text: (it: Class) => string, key?: (it: Class) => number}[]} */
  static COLUMNS = [
    { title: "Class", text: (it) => it.name },
    { title: "Source", text: (it) => shortSource(it.source) },
    { title: "Loader", text: (it) => shortLoader(trace.loaders[it.loader]) },
    { title: "Needed by", text: (it) => culprit(it.loaded).replace(/\b(?:[a-z]\w*\.)+(?=[A-Z])/, "") },
    { title: "Loaded at", text: (it) => millis(it.loaded?.at ?? 0), key: (it) => it.loaded?.at ?? 0 },
    { title: "Own time", text: (it) => millis(sum(it.time)), key: (it) => -sum(it.time) },
  ];

  viewport = byId("table", HTMLElement);
  search = byId("search", HTMLInputElement);
  withJdk = byId("jdk", HTMLInputElement);
  /** @type {number | null} */
  loader = null;
  /** @type {Class | null} */
  chosen = null;
  /** @type {Class[]} */
  shown = [];
  /** Every class in the order of the table, with the text that a search looks through. */
  entries = trace.classes.map((it) => ({
    it, text: `${it.name} ${trace.sources[it.source]} ${trace.loaders[it.loader].name}`.toLowerCase(),
  }));
  headings = ClassTable.COLUMNS.map((column) => make("button", "", column.title));

  constructor() {
    this.headings.forEach((heading, column) => heading.addEventListener("click", () => this.sortBy(column)));
    byId("head", HTMLElement).append(...this.headings);
    for (const input of [this.search, this.withJdk]) input.addEventListener("input", () => this.filter());
    this.viewport.addEventListener("scroll", () => this.draw());
    this.viewport.addEventListener("keydown", (event) => this.moveChoice(event));
    this.sortBy(ClassTable.COLUMNS.length - 1);
  }

  /** @param {number} column Choosing it again reverses the order. */
  sortBy(column) {
    if (this.headings[column].ariaPressed === "true") {
      this.entries.reverse();
    } else {
      const key = ClassTable.COLUMNS[column].key ?? ClassTable.COLUMNS[column].text;
      const keyed = this.entries.map((entry) => ({ entry, key: key(entry.it) }));
      this.entries = keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ entry }) => entry);
    }
    this.headings.forEach((heading, index) => (heading.ariaPressed = String(index === column)));
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const isWanted = trace.sources.map((source) => this.withJdk.checked || !source.startsWith("jrt:/"));
    this.shown = this.entries
      .filter(({ it }) => isWanted[it.source] && (this.loader === null || it.loader === this.loader))
      .filter(({ text }) => words.every((word) => text.includes(word)))
      .map(({ it }) => it);
    byId("count", HTMLElement).textContent = `${counted(this.shown.length)} of ${counted(this.entries.length)}`;
    this.viewport.scrollTop = 0;
    this.draw();
  }

  draw() {
    const rows = byId("rows", HTMLElement);
    const first = Math.floor(this.viewport.scrollTop / ROW_HEIGHT);
    const visible = this.shown.slice(first, first + Math.ceil(this.viewport.clientHeight / ROW_HEIGHT) + 1);
    rows.style.height = `${this.shown.length * ROW_HEIGHT}px`;
    rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    rows.replaceChildren(...visible.map((it) => {
      const row = make("div", "row", ...ClassTable.COLUMNS.map((column) => make("span", "", column.text(it))));
      const dot = it.name.lastIndexOf(".");
      row.children[0].replaceChildren(it.name.slice(dot + 1), make("small", "", it.name.slice(0, Math.max(dot, 0))));
      row.classList.toggle("chosen", it === this.chosen);
      row.classList.toggle("unloaded", it.unloaded !== undefined);
      row.addEventListener("click", () => this.choose(it));
      return row;
    }));
  }

  /** @param {KeyboardEvent} event */
  moveChoice(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const index = (this.chosen ? this.shown.indexOf(this.chosen) : -1) + (step ?? 0);
    if (step === undefined || !this.shown[index]) return;
    event.preventDefault();
    this.viewport.scrollTop = index * ROW_HEIGHT - this.viewport.clientHeight / 2;
    this.choose(this.shown[index]);
  }

  /** @param {Class} it */
  choose(it) {
    const times = Object.keys(COLOURS).flatMap((phase, at) => (it.time[at] ? `${phase} ${millis(it.time[at])}` : []));
    /** @type {[string, string][]} */
    const facts = [
      ["Class", it.name],
      ["Source", trace.sources[it.source]],
      ["Loader", trace.loaders[it.loader].name],
      ["Loaded", it.loaded ? describeCause(it.loaded) : "from the archive"],
      ["Initialised", it.initialised ? describeCause(it.initialised) : "not in this run"],
      ["Own time", times.join(", ") || "none"],
    ];
    if (it.unloaded !== undefined) facts.push(["Unloaded", `at ${millis(it.unloaded)}`]);
    const detail = byId("detail", HTMLElement);
    detail.replaceChildren(...facts.flatMap(definition));
    detail.hidden = false;
    this.chosen = it;
    this.draw();
  }
}

/** @param {ClassTable} table It shows only the classes of the loader that is pressed. */
function showLoaders(table) {
  const tree = byId("loaders", HTMLElement);
  const nodes = trace.loaders.map((loader, id) => ({
    loader, id, classes: 0, depth: 0, children: /** @type {number[]} */ ([]),
  }));
  trace.classes.forEach((it) => nodes[it.loader].classes++);
  for (const node of nodes) {
    if (node.loader.parent === null) continue;
    nodes[node.loader.parent].children.push(node.id);
    node.depth = nodes[node.loader.parent].depth + 1;
  }

  /** @param {typeof nodes[number]} node */
  function item({ loader, id, classes, depth }) {
    const path = loader.path.slice(0, 3).map(shortSource).concat(loader.path.length > 3 ? `${loader.path.length - 3} more` : []);
    const button = make("button", "", shortLoader(loader));
    if (loader.state !== "live") button.append(make("span", "tag", loader.state));
    button.append(make("small", "", [`${counted(classes)} ${classes === 1 ? "class" : "classes"}`, ...path].join(" · ")));
    button.title = [loader.name, ...loader.path.map((source) => trace.sources[source])].join("\n");
    button.addEventListener("click", () => {
      table.loader = table.loader === id ? null : id;
      tree.querySelector("[aria-pressed=true]")?.removeAttribute("aria-pressed");
      button.ariaPressed = String(table.loader === id);
      table.filter();
    });
    const holder = make("div", "", button);
    holder.style.paddingLeft = `${Math.min(depth, 8) * 14}px`;
    return holder;
  }

  const pending = nodes.filter((node) => node.loader.parent === null);
  const more = make("button", "hint", "Show more");
  function showMore() {
    for (let room = LOADERS_AT_A_TIME, node; room-- && (node = pending.pop()); ) {
      more.before(item(node));
      node.children.sort((a, b) => nodes[a].classes - nodes[b].classes || b - a).forEach((it) => pending.push(nodes[it]));
    }
    more.hidden = !pending.length;
  }
  more.addEventListener("click", showMore);
  tree.append(more);
  showMore();
}

class FlameChart {
  canvas = byId("flame", HTMLCanvasElement);
  tip = byId("tip", HTMLElement);
  /** @type {Span[]} */
  spans = [];
  from = 0;
  to = 1;
  /** @type {number | null} Where a drag began. */
  pressed = null;

  /** @param {ClassTable} table */
  constructor(table) {
    const threads = byId("thread", HTMLSelectElement);
    for (const id of [...new Set(trace.spans.map((span) => span[2]))].sort((a, b) => a - b)) {
      threads.add(new Option(trace.threads[id], String(id)));
    }
    const reset = () => this.showThread(Number(threads.value));
    threads.addEventListener("change", reset);
    byId("reset", HTMLElement).addEventListener("click", reset);
    this.canvas.addEventListener("pointerdown", (event) => (this.pressed = event.offsetX));
    this.canvas.addEventListener("pointerup", (event) => this.release(event, table));
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", () => (this.tip.hidden = true));
    window.addEventListener("resize", () => this.draw());
    byId("legend", HTMLElement).append(...Object.entries(COLOURS).map(([phase, colour], at) => {
      const swatch = make("i", "");
      swatch.style.background = colour;
      return make("li", "", swatch, `${phase} `, make("span", "hint", millis(sum(trace.classes.map((it) => it.time[at])))));
    }));
    reset();
  }

  /** @param {Span} span */
  static label([, label]) {
    return typeof label === "number" ? trace.classes[label].name : label;
  }

  /** @param {number} thread */
  showThread(thread) {
    this.spans = trace.spans.filter((span) => span[2] === thread && span[3] < MOST_LEVELS);
    const levels = this.spans.reduce((most, span) => Math.max(most, span[3] + 1), 1);
    this.canvas.style.height = `${AXIS_HEIGHT + levels * BAR_HEIGHT + 8}px`;
    const from = this.spans.reduce((first, span) => Math.min(first, span[4]), trace.duration);
    this.zoom(from, this.spans.reduce((last, span) => Math.max(last, span[4] + span[5]), from));
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  zoom(from, to) {
    const margin = Math.max(to - from, 1000) / 100;
    [this.from, this.to] = [from - margin, to + margin];
    this.draw();
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x / this.canvas.clientWidth) * (this.to - this.from);
  }

  /** @param {PointerEvent} event */
  spanAt(event) {
    const [time, level] = [this.timeAt(event.offsetX), Math.floor((event.offsetY - AXIS_HEIGHT) / BAR_HEIGHT)];
    return this.spans.find(([, , , depth, start, duration]) => depth === level && start <= time && time <= start + duration);
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const span = this.spanAt(event);
    this.tip.hidden = !span;
    if (!span) return;
    this.tip.textContent = `${FlameChart.label(span)}\n${span[0]}: ${millis(span[5])}, from ${millis(span[4])}`;
    this.tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, window.innerWidth - 540))}px`;
    this.tip.style.top = `${event.clientY + 16}px`;
  }

  /**
   * @param {PointerEvent} event
   * @param {ClassTable} table
   */
  release(event, table) {
    const [left, right] = [this.pressed ?? event.offsetX, event.offsetX].sort((a, b) => a - b);
    const span = this.spanAt(event);
    this.pressed = null;
    if (right - left > 4) {
      this.zoom(this.timeAt(left), this.timeAt(right));
    } else if (span) {
      this.zoom(span[4], span[4] + span[5]);
      if (typeof span[1] === "number") table.choose(trace.classes[span[1]]);
    }
  }

  draw() {
    const { canvas, from, to } = this;
    const [width, height, pen] = [canvas.clientWidth, canvas.clientHeight, canvas.getContext("2d")];
    if (!pen) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const scale = width / (to - from);

    const magnitude = 10 ** Math.floor(Math.log10(100 / scale));
    const interval = magnitude * ([1, 2, 5].find((factor) => factor * magnitude * scale >= 100) ?? 10);
    for (let tick = Math.ceil(from / interval); tick * interval < to; tick++) {
      const x = Math.round((tick * interval - from) * scale);
      pen.fillStyle = "#8884";
      pen.fillRect(x, 0, 1, height);
      pen.fillStyle = getComputedStyle(canvas).color;
      pen.fillText(`${Number(((tick * interval) / 1e6).toPrecision(9))} ms`, x + 4, 14);
    }

    // Of the bars that fall within one pixel, only the first is drawn.
    const drawnTo = new Array(MOST_LEVELS).fill(-1);
    for (const span of this.spans) {
      const [phase, , , depth, start, duration] = span;
      const [left, right] = [Math.max((start - from) * scale, 0), Math.min((start + duration - from) * scale, width)];
      if (right < left || right <= drawnTo[depth]) continue;
      drawnTo[depth] = Math.ceil(right);
      const top = AXIS_HEIGHT + depth * BAR_HEIGHT;
      pen.fillStyle = COLOURS[phase];
      pen.fillRect(left, top, Math.max(right - left - 0.5, 1), BAR_HEIGHT - 1);
      const room = Math.floor((right - left - 6) / 6.5);
      if (room < 4) continue;
      const label = FlameChart.label(span);
      pen.fillStyle = "#1c2230";
      pen.fillText(label.length > room ? label.slice(label.lastIndexOf(".") + 1).slice(0, room) : label, left + 3, top + 12.5);
    }
  }
}

showSummary();
showProblems();
const table = new ClassTable();
showLoaders(table);
new FlameChart(table);
