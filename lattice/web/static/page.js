// What the page gains from a script: results as you type, lists that grow, keys, and following the store.
// Every screen works without it. It only moves HTML that the server rendered, and builds none.

const POLL_MS = 1500;
const TYPING_MS = 90;

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const address = () => location.pathname + location.search;
const isBelowBar = (item) => item.getBoundingClientRect().bottom > one(".top").getBoundingClientRect().bottom;

let shownAddress = address();
let revision = document.body.dataset.revision;
let loading = new AbortController();

/** Fetches a screen. Nothing in a parsed document runs or loads. */
async function load(url, signal) {
  const response = await fetch(url, { signal });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function notify(text) {
  one("#notice").textContent = text;
  one("#notice").hidden = !text;
}

// Long lists

/** Puts the piece that `link` leads to in its place, with that piece's own link onward. */
function splice(link, screen) {
  link.replaceWith(...all(`#pieces > .piece, #pieces > [rel=${link.rel}]`, screen));
}

async function loadPiece(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const screen = await load(link.href);
  const [neighbour, isAbove] = [link.nextElementSibling, link.rel === "prev"];
  const top = neighbour?.getBoundingClientRect().top;
  splice(link, screen);
  if (isAbove) scrollBy(0, neighbour.getBoundingClientRect().top - top);
  watchEnd();
  markWords();
}

const nearEnd = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => loadPiece(entry.target)),
  { rootMargin: "1200px" },
);

function watchEnd() {
  nearEnd.disconnect();
  all("#pieces > [rel=next]").forEach((link) => nearEnd.observe(link));
}

/** Back loads only one piece, so before leaving several, the address becomes that of the one being read. */
function rememberPlace() {
  const place = all(".piece").length > 1 && all(".piece [id]").find(isBelowBar);
  history.scrollRestoration = place ? "manual" : "auto";
  if (!place) return;
  const clicked = document.activeElement.closest(".piece [id]") ?? place;
  history.replaceState(null, "", `${clicked.closest(".piece").dataset.address}#${clicked.id}`);
  shownAddress = address();
}

// A conversation

async function fillOutline() {
  const outline = one("#outline[data-source]");
  if (!outline) return;
  const prompts = one("#outline ol", await load(outline.dataset.source));
  if (prompts) outline.replaceChildren(prompts);
  showPlaceInOutline();
}

function showPlaceInOutline() {
  const prompt = all(".said.user").findLast((each) => each.getBoundingClientRect().top < innerHeight / 3);
  const link = prompt && one(`#outline [href="#${prompt.id}"], #outline [data-anchor="${prompt.id}"]`);
  if (!link || link.ariaCurrent) return;
  one("#outline [aria-current]")?.removeAttribute("aria-current");
  link.ariaCurrent = "true";
  const side = link.closest("aside");
  side.scrollTop = link.offsetTop - side.clientHeight / 2;
}

/** Marks the words that a search matched, in the message or the output that it led to. */
function markWords() {
  const words = JSON.parse(one("#content").dataset.marks).filter(Boolean);
  const ranges = [];
  for (const part of words.length ? all(".target, .whole") : []) {
    const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    for (let node; (node = texts.nextNode()); ) {
      for (const word of words) {
        for (let at = -1; (at = node.data.indexOf(word, at + 1)) >= 0; ) {
          const range = new Range();
          range.setStart(node, at);
          range.setEnd(node, at + word.length);
          ranges.push(range);
        }
      }
    }
  }
  CSS.highlights?.set("match", new Highlight(...ranges));
}

async function copy(button) {
  const text = button.dataset.copy ?? fetch(button.href).then((reply) => (reply.ok ? reply.text() : Promise.reject()));
  // Safari allows copying only during the click, so the text goes in as a promise.
  const blob = Promise.resolve(text).then((each) => new Blob([each], { type: "text/plain" }));
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]).then(
    () => notify("Copied"),
    () => notify("That could not be copied"),
  );
  setTimeout(() => notify(""), 1500);
}

// Forms

function restartLoading() {
  loading.abort();
  loading = new AbortController();
  return loading.signal;
}

/** Shows another address without a reload, so that typing goes on. Only another screen is a step back. */
async function go(url) {
  const screen = await load(url, restartLoading()).catch(() => null);
  if (!screen) return;
  const isSameScreen = new URL(url, location).pathname === location.pathname;
  if (!isSameScreen) rememberPlace();
  history[isSameScreen ? "replaceState" : "pushState"](null, "", url);
  shownAddress = address();
  document.title = screen.title;
  for (const part of isSameScreen ? ["#content"] : ["main", ".top nav"]) one(part).replaceWith(one(part, screen));
  if (!isSameScreen) scrollTo(0, 0);
  revision = screen.body.dataset.revision;
  enhance();
}

function submit(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return go(form.getAttribute("action") + (query.size ? `?${query}` : ""));
}

// Following the store

/** Fetches again all that is shown, and keeps the reader's place, focus and open folds. */
async function refresh() {
  const [signal, asked] = [loading.signal, shownAddress];
  const addresses = all(".piece").map((piece) => piece.dataset.address);
  const screen = await load(addresses.length > 1 ? addresses[0] : asked, signal);
  for (const _ of addresses.slice(1)) {
    const link = one("#pieces > [rel=next]", screen);
    if (link) splice(link, await load(link.getAttribute("href"), signal));
  }
  const [old, fresh] = [one("#content"), one("#content", screen)];
  if (signal.aborted || asked !== shownAddress || !fresh) return;
  document.title = screen.title;
  // Most changes are to other conversations. Then only the outline, which reaches beyond this page, may be old.
  if (wording(old) === wording(fresh)) return fillOutline();
  const folds = new Map(all("details[id]", old).map((fold) => [fold.id, fold.open]));
  for (const fold of all("details[id]", fresh)) fold.open = folds.get(fold.id) ?? fold.open;
  for (const each of all("[autofocus]", fresh)) each.autofocus = false;
  const focused = all("[data-item]").indexOf(document.activeElement);
  const focusedId = document.activeElement.id;
  const position = scrollY;
  old.replaceWith(fresh);
  scrollTo(0, position);
  if (focused >= 0) (document.getElementById(focusedId) ?? all("[data-item]")[focused])?.focus({ preventScroll: true });
  enhance();
}

const wording = (content) => all(":scope > :not(aside), #subagents", content).map((part) => part.textContent).join();

async function follow() {
  if (document.hidden) return;
  try {
    const response = await fetch("/revision");
    if (response.status === 403) return notify("Open the new address that lattice web printed");
    if (one("#notice").textContent.includes("lattice web")) notify("");
    const latest = await response.text();
    if (!response.ok || latest === revision) return;
    await refresh();
    revision = latest;
  } catch (error) {
    if (error.name !== "AbortError") notify("lattice web has stopped");
  }
}

// Keys

/** Moves the focus by one item, or to the first on screen if the focused one has been scrolled away. */
function move(step) {
  const items = all("[data-item]").filter((item) => item.checkVisibility());
  const current = document.activeElement;
  const isInView = items.includes(current) && isBelowBar(current) && current.getBoundingClientRect().top < innerHeight;
  const next = isInView ? items[items.indexOf(current) + step] : items.find(isBelowBar);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const field = event.target.closest("input, select");
  const actions = field
    ? { Escape: () => field.blur(), ArrowDown: field.type === "search" && (() => move(1)) }
    : { "/": () => one("#search input").select(), j: () => move(1), k: () => move(-1) };
  if (!actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
});

// Wiring

let typing;
addEventListener("input", ({ target }) => {
  if (target.type !== "search") return;
  clearTimeout(typing);
  typing = setTimeout(() => submit(target.form), TYPING_MS);
});

addEventListener("change", ({ target }) => target.form && target.type !== "search" && submit(target.form));

addEventListener("submit", async (event) => {
  event.preventDefault();
  clearTimeout(typing);
  const isSearch = document.activeElement.type === "search";
  await submit(event.target);
  if (isSearch) move(1);
});

addEventListener("click", (event) => {
  const link = event.target.closest("a, button");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const anchor = link.dataset.anchor;
  if (link.matches("[data-copy], [data-copy-linked]")) copy(link);
  else if (link.matches("#pieces > [rel]")) loadPiece(link);
  else if (link.matches("[data-in-place]")) go(link.href);
  else if (anchor && document.getElementById(anchor)) location.hash = anchor;
  else return link.matches("[href^='#']") || rememberPlace();
  event.preventDefault();
});

addEventListener("popstate", () => address() !== shownAddress && location.reload());
// A page that Back restores from memory may show what has since been forgotten.
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("scroll", showPlaceInOutline, { passive: true });
document.addEventListener("visibilitychange", follow);

function enhance() {
  watchEnd();
  markWords();
  showPlaceInOutline();
  fillOutline();
}

/** Scrolls to the message that the address names, and within a long one to the first word that matched. */
function scrollToStart() {
  const isRevisit = performance.getEntriesByType("navigation")[0].type !== "navigate";
  if (isRevisit && history.scrollRestoration === "auto") return;
  (document.getElementById(location.hash.slice(1)) ?? one(".target"))?.scrollIntoView();
  const [firstMatch] = CSS.highlights?.get("match") ?? [];
  const top = firstMatch?.getBoundingClientRect().top;
  if (top > innerHeight) scrollBy(0, top - innerHeight / 2);
}

if (matchMedia("(max-width: 900px)").matches) one("#contents")?.removeAttribute("open");
enhance();
scrollToStart();
while (true) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await follow();
}
