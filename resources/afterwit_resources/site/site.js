// Lists and searches the page's own articles. People's text is only ever set as text.
"use strict";
document.documentElement.classList.add("site");
addEventListener("DOMContentLoaded", () => {
  const PAGE = 50, MOST_WORDS = 40, MOST_MARKS = 500;
  const one = (selector, within = document) => within.querySelector(selector);
  const [box, list, status] = ["input", "ol", "[role=status]"].map(
    (selector) => one(selector, one("nav")));
  const [kind, component] = document.querySelectorAll("nav select");
  const articles = [...document.querySelectorAll("article")];
  const byId = new Map(articles.map((article) => [article.id, article]));
  const siteTitle = document.title;
  let found = [], words = [], open = null, index = null;

  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const made = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
  const kinds = {
    "Approved lessons": (article) => article.dataset.state === "approved",
    "Lessons": (article) => article.dataset.kind === "lesson",
    "Failures": (article) => article.dataset.kind === "failure",
  };

  // Scripts that are written without spaces have no word starts to match.
  const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
  const patternOf = (word, flags) =>
    new RegExp(UNSPACED.test(word) ? word : `(?<![\\p{sc=Latin}\\d])${word}`, flags);
  function has(text, word) {
    const at = text.indexOf(word.text);
    word.pattern.lastIndex = at;
    return at >= 0 && word.pattern.test(text);
  }

  function indexed() {
    return index ??= articles.map((article) => {
      const said = [...article.querySelectorAll(":scope > :not(h2, dl), dd")];
      const head = fold(one("h1", article).textContent);
      return { article, head, all: fold(said.map((part) => part.textContent).join(" ")) };
    });
  }

  // Rare words count most, and a word in the title counts double.
  function ranked(admits) {
    const entries = indexed().filter(({ article }) => admits(article));
    const hits = new Map();
    for (const word of words) {
      const holders = entries.filter((entry) => has(entry.all, word));
      const weight = Math.log(1 + entries.length / (1 + holders.length));
      for (const entry of holders) {
        const hit = hits.get(entry) ?? { entry, words: 0, score: 0 };
        hit.words += 1;
        hit.score += weight * (has(entry.head, word) ? 2 : 1) / Math.log(entry.all.length + 500);
        hits.set(entry, hit);
      }
    }
    const best = [...hits.values()].sort((a, b) => b.score - a.score);
    const whole = best.filter((hit) => hit.words === words.length);
    return [(whole.length ? whole : best).map((hit) => hit.entry.article), !whole.length];
  }

  function search() {
    const typed = new Set(fold(box.value).match(/[\p{L}\p{N}]+/gu));
    const longest = [...typed].sort((a, b) => b.length - a.length).slice(0, MOST_WORDS);
    words = longest.map((text) => ({ text, pattern: patternOf(text, "gu") }));
    const admits = (article) => (!kind.value || kinds[kind.value](article)) &&
      (!component.value || article.dataset.component === component.value);
    let isPartial = false;
    [found, isPartial] = words.length ? ranked(admits) : [articles.filter(admits), false];
    status.textContent = !found.length ? "Nothing matches. Try other words, or fewer filters."
      : isPartial ? "No record has all of these words. These have some."
      : counted(found.length, "record");
    list.replaceChildren();
    list.scrollTop = 0;
    listMore();
  }

  function listMore() {
    for (const article of found.slice(list.children.length, list.children.length + PAGE)) {
      const gist = one(".rule, .summary, .text :is(p, li), pre", article)?.textContent.slice(0, 240) ?? "";
      const link = document.createElement("a");
      link.href = `#${encodeURIComponent(article.id)}`;
      link.append(made("b", one("h1", article).textContent), made("span", gist));
      link.append(one(".facts", article).cloneNode(true));
      list.appendChild(document.createElement("li")).append(link);
    }
  }

  function show(article) {
    open?.classList.remove("open");
    open = article;
    open?.classList.add("open");
    one("main").scrollTop = 0;
    one("[aria-current]", list)?.removeAttribute("aria-current");
    const link = list.children[found.indexOf(open)]?.firstChild;
    link?.setAttribute("aria-current", "true");
    link?.scrollIntoView({ block: "nearest" });
    markWords();
  }

  function markWords() {
    if (!CSS.highlights) return;
    const marks = new Highlight();
    const patterns = words.filter(({ text }) => text.length > 1)
      .map(({ text }) => patternOf(text, "giu"));
    for (const part of open && patterns.length ? [open, list] : []) {
      const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
      for (let left = MOST_MARKS, node; left > 0 && (node = texts.nextNode());) {
        for (const match of patterns.flatMap((pattern) => [...node.data.matchAll(pattern)])) {
          const range = new Range();
          range.setStart(node, match.index);
          range.setEnd(node, match.index + match[0].length);
          marks.add(range);
          left -= 1;
        }
      }
    }
    CSS.highlights.set("found", marks);
  }

  function followAddress() {
    const named = byId.get(new URLSearchParams(`id=${location.hash.slice(1)}`).get("id"));
    document.documentElement.classList.toggle("reading", Boolean(named));
    document.title = named ? one("h1", named).textContent : siteTitle;
    show(named ?? found[0]);
  }

  function offer(select, values) {
    select.append(...values.map((value) => new Option(value, value)));
    select.hidden = !values.length;
  }

  const components = [...new Set(articles.map((article) => article.dataset.component))];
  const divides = (name) => articles.some(kinds[name]) && !articles.every(kinds[name]);
  offer(kind, Object.keys(kinds).filter(divides));
  offer(component, components.filter(Boolean).sort((a, b) => a.localeCompare(b)));
  one("nav").addEventListener("input", () => {
    search();
    show(found[0]);
  });
  // A link to what the address names already fires no hashchange.
  list.addEventListener("click", (event) => {
    if (event.target.closest("a")?.hash === location.hash) followAddress();
  });
  list.addEventListener("scroll", () => {
    if (list.scrollTop + 2 * list.clientHeight < list.scrollHeight) return;
    if (list.children.length === found.length) return;
    listMore();
    markWords();
  });
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && event.target !== box) {
      box.select();
    } else if (step && (event.target === box || list.contains(event.target))) {
      const at = Math.max(0, Math.min(found.length - 1, found.indexOf(open) + step));
      if (at >= list.children.length) listMore();
      show(found[at]);
      if (event.target !== box) one("[aria-current]", list)?.focus();
    } else if (event.key === "Enter" && event.target === box && open) {
      location.hash = encodeURIComponent(open.id);
    } else return;
    event.preventDefault();
  });
  one("nav").hidden = false;
  search();
  followAddress();
  if (!location.hash) box.focus();
  setTimeout(indexed, 200);
});
