// The searchable list of a shelf, and the routes: #SHELF?FILTERS and #SHELF/NUMBER.
"use strict";

const PER_PAGE = 50;
const FILTERS = ["result", "model", "row", "kind", "family", "success", "recovery", "cue", "reason", "stage", "environment", "source"];
const UNSHOWN = ["task", "family"];
let latestSearch = 0;

function listed(index, query) {
  const columns = Object.entries(index.columns);
  let numbers = Array.from({ length: index.count }, (_, number) => number);
  for (const [name, { texts, cells }] of columns.filter(([name]) => query.get(name))) {
    const wanted = texts.indexOf(query.get(name));
    numbers = numbers.filter((number) => cells[number] === wanted);
  }
  return numbers;
}

function withWords(index, numbers, words) {
  const columns = Object.values(index.columns);
  for (const word of words) {
    // Each distinct text is searched once, however many records have it.
    const hits = columns.map((column) =>
      (column.lower ??= column.texts.map((text) => text.toLowerCase())).map((text) => text.includes(word)));
    numbers = numbers.filter((number) => columns.some((column, at) => hits[at][column.cells[number]]));
  }
  return numbers;
}

function allText(value) {
  return typeof value === "object" && value ? Object.values(value).map(allText).join("\n") : String(value);
}

async function withWordsAnywhere(shelf, numbers, words, report) {
  const found = [];
  for (const [done, number] of numbers.entries()) {
    const text = allText(await record(shelf, number)).toLowerCase();
    if (words.every((word) => text.includes(word))) found.push(number);
    if (done % PER_CHUNK === 0 && !report(found, done / numbers.length)) break;
  }
  return found;
}

function pageView(shelf, index, numbers, query, change, note) {
  const last = Math.max(0, Math.ceil(numbers.length / PER_PAGE) - 1);
  const page = Math.min(Math.max(0, Math.floor(query.get("page")) || 0), last);
  const columns = Object.entries(index.columns).filter(([name]) => !UNSHOWN.includes(name));
  const rows = numbers.slice(page * PER_PAGE, (page + 1) * PER_PAGE).map((number) =>
    element("tr", {}, columns.map(([name, { texts, cells }], at) => {
      const text = texts[cells[number]];
      return element("td", { className: name === "result" ? text : "" },
        at ? text : element("a", { href: `#${shelf}/${number}` }, text || "(empty)"));
    })));
  const turn = (label, to) =>
    element("button", { disabled: to < 0 || to > last, onclick: () => change("page", to) }, label);
  return [
    element("div", { className: "paging" }, turn("Previous", page - 1), turn("Next", page + 1),
      element("span", { className: "note", id: "found" },
        `${numbers.length.toLocaleString("en")} of ${index.count.toLocaleString("en")}, page ${page + 1} of ${last + 1}${note}`)),
    element("div", { className: "scroll" }, element("table", { className: "list" },
      element("tr", {}, columns.map(([name]) => element("th", {}, name))), rows)),
  ];
}

async function listView(shelf, query) {
  const index = await load(`${shelf}-index`);
  const results = element("div");
  let numbers = [];
  const show = (note = "") => results.replaceChildren(...pageView(shelf, index, numbers, query, change, note));

  async function search() {
    const mine = ++latestSearch;
    const words = (query.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const report = (found, share) => {
      if (mine !== latestSearch) return false;
      numbers = found;
      show(share < 1 ? `; searched ${Math.round(100 * share)}%` : "");
      return true;
    };
    const filtered = listed(index, query);
    const deep = query.get("anywhere") && words.length;
    report(deep ? await withWordsAnywhere(shelf, filtered, words, report) : withWords(index, filtered, words), 1);
  }

  function change(name, value) {
    query.delete("page");
    value ? query.set(name, value) : query.delete(name);
    history.replaceState(null, "", `#${shelf}?${query}`);
    name === "page" ? show() : search();
  }

  const choices = Object.entries(index.columns).filter(([name, { texts }]) => FILTERS.includes(name) && texts.length > 1);
  const filters = element("div", { className: "filters" },
    element("input", {
      type: "search", placeholder: "Search", ariaLabel: "Search", value: query.get("q") ?? "",
      oninput: (event) => change("q", event.target.value),
    }),
    element("label", { className: "note" }, element("input", {
      type: "checkbox", checked: query.has("anywhere"),
      onchange: (event) => change("anywhere", event.target.checked ? "1" : ""),
    }), " in every turn"),
    choices.map(([name, { texts }]) =>
      element("select", { name, ariaLabel: name, onchange: (event) => change(name, event.target.value) },
        element("option", { value: "" }, `any ${name}`),
        texts.filter(Boolean).sort().map((text) =>
          element("option", { value: text, selected: text === query.get(name) }, text)))));
  search();
  return [element("h2", {}, TITLES[shelf]), filters, results];
}

async function route() {
  const hash = location.hash;
  const [, named, number, filters] = hash.match(/^#(\w+)(?:\/(\d+))?(?:\?(.*))?$/) ?? [];
  const shelf = Object.hasOwn(TITLES, named) ? named : "runs";
  latestSearch++;
  document.querySelectorAll("nav a").forEach((link) => link.classList.toggle("here", link.dataset.shelf === shelf));
  const parts = await (number ? recordView(shelf, Number(number)) : listView(shelf, new URLSearchParams(filters)))
    .catch((error) => [element("p", { className: "failed" }, error.message)]);
  if (hash === location.hash) view.replaceChildren(...parts);
}

addEventListener("hashchange", route);
route();
