// Making elements. Text goes in only as text nodes and attribute values, so a user's text cannot become markup.

const byId = id => document.getElementById(id);

/** Functions among the attributes are listeners. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const linkButton = (text, click, label = text) => html("button", { class: "link", click, "aria-label": label }, text);

const cell = content => html("td", {}, content);

const cardHeading = (text, close) => html("h3", {}, text, linkButton("×", close, "Close"));

function download(name, href) {
  html("a", { download: name.replace(/[^\p{L}\p{N}._-]+/gu, "_"), href }).click();
}

/** A test of whether a text has all the words of a query. `*` parts words too. */
function matcher(query) {
  const words = query.toLowerCase().split(/[\s*]+/);
  return text => {
    const lower = text.toLowerCase();
    return words.every(word => lower.includes(word));
  };
}
