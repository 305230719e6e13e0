// Loads the files under data/, and builds elements. All text enters the page as text nodes.
"use strict";

const view = document.getElementById("view");
const PER_CHUNK = Number(view.dataset.perChunk);
const TERMS = JSON.parse(view.dataset.terms);
const TITLES = {
  runs: "Trajectories", pairs: "Pairs", skills: "Skills", rows: "Training rows", dropped: "Dropped", retired: "Retired",
};
const CHUNKS_KEPT = 24;
const files = new Map();
const arriving = new Map();

function receive(name, text) {
  // Python writes NaN, which JSON has no word for.
  arriving.get(name)?.(text.includes("NaN") || text.includes("Infinity") ? lenient(text) : JSON.parse(text));
}

function lenient(text) {
  return JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|(NaN|-?Infinity)/g, (all, word) => (word ? `"${word}"` : all)));
}

function load(name) {
  if (!files.has(name)) {
    const chunks = [...files.keys()].filter((key) => /\d$/.test(key));
    if (chunks.length > CHUNKS_KEPT) files.delete(chunks[0]);
    files.set(name, new Promise((resolve, reject) => {
      const script = element("script", { src: `data/${name}.js` });
      arriving.set(name, resolve);
      script.onload = () => { arriving.delete(name); script.remove(); };
      script.onerror = () => reject(new Error(`data/${name}.js is missing. Copy the report's whole folder.`));
      document.head.append(script);
    }));
  }
  return files.get(name);
}

async function recordAt(shelf, number) {
  return (await load(`${shelf}-${Math.floor(number / PER_CHUNK)}`))[number % PER_CHUNK];
}

async function record(shelf, key) {
  const number = (await load(`${shelf}-keys`)).indexOf(key);
  if (number < 0) throw new Error("This report has no such record. The address may be from an earlier report.");
  return recordAt(shelf, number);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}
