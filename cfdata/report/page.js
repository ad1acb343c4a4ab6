"use strict";
// The chain browser. Texts reach the page only as text nodes. See browser.py for the form of the data.
const PAGE = 10;
const CONTEXT = 70;
const ENDINGS = {
  no_flip: "No edit flipped the prediction.",
  no_candidates: "The editor found nothing to change.",
  budget: "The budget of predictor queries ran out.",
  empty: "The text is empty.",
  too_long: "The text is too long.",
  error: "The step failed with an error.",
};

const $ = (id) => document.getElementById(id);
const BLOCK = Number($("chains").dataset.block);
const state = { build: null, unpacked: new Map(), found: [], page: 0, swap: null, search: 0, drawing: 0 };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) node.append(child);
  return node;
}

function unpack(part) {
  if (!state.unpacked.has(part)) {
    const text = atob($(`data-${state.build}-${part}`).textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    state.unpacked.set(part, new Response(stream).json());
  }
  return state.unpacked.get(part);
}

const chainAt = async (number) => (await unpack(1 + Math.floor(number / BLOCK)))[number % BLOCK];
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();

// For each step that has a text: its pieces as [kept, dropped, added], and the text that they give.
function* versions(chain) {
  let text = chain.text;
  yield { pieces: [[text, "", ""]], text };
  for (const step of chain.steps.filter((step) => step.changes)) {
    let at = 0;
    const take = (length) => text.slice(at, (at += length));
    const pieces = step.changes.map(([keep, drop, added]) => [take(keep), take(drop), added]);
    pieces.push([text.slice(at), "", ""]);
    text = pieces.map(([kept, , added]) => kept + added).join("");
    yield { pieces, text };
  }
}

function pattern() {
  const query = $("search").value.trim();
  const literal = query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
  return query ? new RegExp(`(${literal})`, "iu") : null;
}

function matcher() {
  const { swap } = state;
  const [wanted, id] = [pattern(), $("search").value.trim()];
  if (swap) {
    const isSwap = ([, dropped, added]) => plain(dropped) === swap.before && plain(added) === swap.after;
    return (chain) => {
      const [, first] = versions(chain);
      const direction = `${chain.steps[0].predicted} → ${chain.steps[1]?.predicted}`;
      return direction === swap.direction && first?.pieces.some(isSwap);
    };
  }
  return wanted && ((chain) => chain.id === id || [...versions(chain)].some(({ text }) => wanted.test(text)));
}

async function find() {
  const search = ++state.search;
  $("list").ariaBusy = "true";
  if (state.build !== $("build").value) Object.assign(state, { build: $("build").value, unpacked: new Map(), found: [] });
  const index = await unpack(0);
  let found = [...index.failed.keys()];
  const filter = $("filter").value;
  const order = { inconsistent: index.growth, largest: index.distance }[filter];
  const values = order ?? index[filter];
  if (values) found = found.filter((number) => values[number] > 0);
  const matches = matcher();
  if (matches) {
    const hits = [];
    for (const [done, number] of found.entries()) {
      if (done % BLOCK === 0) {
        // Let the page answer the keyboard, and give way to a newer search.
        await (globalThis.scheduler?.yield?.() ?? new Promise((resume) => setTimeout(resume)));
        if (search === state.search) $("count").textContent = `Searching… ${Math.round((100 * done) / found.length)}%`;
      }
      if (search !== state.search) return;
      if (matches(await chainAt(number))) hits.push(number);
    }
    found = hits;
  }
  if (search !== state.search) return;
  if (order) found.sort((first, second) => order[second] - order[first]);
  Object.assign(state, { found, page: 0 });
  await draw();
  if (search === state.search) $("list").ariaBusy = "false";
}

function marked(text, wanted) {
  if (!wanted) return [text];
  return text.split(wanted).map((part, place) => (place % 2 ? element("mark", "", part) : part));
}

// Unchanged text, cut at spaces to what is near a change, unless whole texts are wanted or it holds a match.
function context(text, wanted, { head, tail }) {
  if ($("whole").checked || text.length < head + tail + CONTEXT || wanted?.test(text)) return marked(text, wanted);
  const start = text.slice(0, head).replace(/\s\S*$/, "");
  const end = text.slice(text.length - tail).replace(/^\S*\s/, "");
  return [start, element("span", "gap", " … "), end];
}

function diff(pieces, wanted) {
  const node = element("div", "text");
  pieces.forEach(([kept, dropped, added], place) => {
    const head = pieces.length === 1 ? 8 * CONTEXT : place && CONTEXT;
    for (const part of context(kept, wanted, { head, tail: place < pieces.length - 1 ? CONTEXT : 0 })) node.append(part);
    if (dropped.trim()) node.append(element("del", "", ...marked(dropped, wanted)));
    if (added) node.append(added.trim() ? element("ins", "", ...marked(added, wanted)) : added);
  });
  return node;
}

function verdict(step, number) {
  if (step.predicted === null) return element("div", "verdict failure", step.status);
  const node = element("div", "verdict", element("b", "", step.predicted), ` ${step.p.toFixed(3)}`);
  const label = step.label === null ? "unverified" : `verified ${step.label}`;
  if (number) node.append(element("small", "", `distance ${step.distance}, ${label}`));
  return node;
}

function card(chain, wanted) {
  const distances = chain.steps.filter((step) => step.changes).map((step) => step.distance);
  const head = element("h4", "", chain.id);
  if (chain.gold !== null) head.append(element("span", "", `gold label: ${chain.gold}`));
  if (distances.length > 1) head.append(element("span", "", `distances: ${distances.join(", ")}`));
  const texts = [...versions(chain)];
  const steps = chain.steps.map((step, number) => {
    const ending = `${ENDINGS[step.status] ?? ""}${step.target === null ? "" : ` Target: ${step.target}.`}`;
    const body = texts[number]?.text ? diff(texts[number].pieces, wanted) : element("div", "text failure", ending);
    return element("div", "step", element("div", "", number ? `Step ${number}` : "Original"), verdict(step, number), body);
  });
  return element("article", "", head, ...steps);
}

async function draw() {
  const drawing = ++state.drawing;
  const { found, page, swap } = state;
  const chains = await Promise.all(found.slice(page * PAGE, (page + 1) * PAGE).map(chainAt));
  if (drawing !== state.drawing) return;
  const wanted = swap ? null : pattern();
  $("list").replaceChildren(...chains.map((chain) => card(chain, wanted)));
  const range = `${page * PAGE + 1}–${page * PAGE + chains.length} of ${found.length.toLocaleString("en")} chains`;
  $("count").textContent = found.length ? range : "No chain matches.";
  $("previous").disabled = page === 0;
  $("next").disabled = (page + 1) * PAGE >= found.length;
}

function turn(by) {
  state.page += by;
  draw();
}

$("previous").onclick = () => turn(-1);
$("next").onclick = () => turn(1);
$("whole").onchange = draw;
$("build").onchange = $("filter").onchange = find;
$("search").oninput = () => {
  state.swap = null;
  find();
};
$("replacements").onclick = (event) => {
  const swap = event.target.closest("button")?.dataset;
  if (!swap) return;
  state.swap = { ...swap };
  $("build").value = swap.build;
  $("filter").value = "all";
  $("search").value = `${swap.before} → ${swap.after}`;
  $("chains").scrollIntoView();
  find();
};
find();
