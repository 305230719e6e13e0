// The addresses of browse.html: #SHELF?FILTERS and #SHELF/KEY.
"use strict";

let latestRoute = 0;

function setTitle(title) {
  document.title = `${title} \u00b7 reflex-factory report`;
}

function notFound(message, shelf) {
  const [href, label] = shelf ? [`#${shelf}`, `Search ${TITLES[shelf].toLowerCase()}`] : ["index.html", "Overview"];
  return {
    title: "Not found",
    parts: [element("h1", {}, "Not found"), element("p", {}, message), element("a", { href }, label)],
  };
}

async function route() {
  const [mine, place] = [++latestRoute, history.state];
  const [, named, key, filters] = (location.hash || "#runs").match(/^#(\w+)(?:\/([^?]+))?(?:\?(.*))?$/) ?? [];
  const shelf = Object.hasOwn(TITLES, named) ? named : null;
  latestSearch++;
  document.querySelectorAll("nav a").forEach((link) => link.classList.toggle("here", link.dataset.shelf === shelf));
  const shown = shelf
    ? await (key ? recordView(shelf, key) : listView(shelf, new URLSearchParams(filters)))
      .catch((error) => notFound(error.message, shelf))
    : notFound("This report has no such page.");
  if (mine !== latestRoute) return;
  setTitle(shown.title);
  view.replaceChildren(...shown.parts.filter(Boolean));
  if (place) {
    await shown.searched;
    if (mine !== latestRoute) return;
  } else {
    Object.assign(view.querySelector("h1"), { tabIndex: -1 }).focus();
    scrollTo(0, 0);
  }
  returnTo(place);
}

history.scrollRestoration = "manual";
addEventListener("popstate", route);
route();
