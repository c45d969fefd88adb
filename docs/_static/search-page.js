// Shows the results for ?q=. The query and the entries are only ever written as text.
document.addEventListener("DOMContentLoaded", () => {
  const [PAGE_SIZE, EXCERPT] = [15, 220];
  const form = document.querySelector(".bd-search-container form");
  const [list, status, more] = ["results", "status", "more"].map((name) =>
    document.getElementById(`search-${name}`),
  );
  let rank;

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  // Marks hold only letters, digits, underscores and dots.
  function excerpt(text, marks) {
    const longestFirst = [...marks].sort((a, b) => b.length - a.length);
    const pattern = new RegExp(`(${longestFirst.join("|").replaceAll(".", "\\.") || "(?!)"})`, "i");
    const hit = text.length > EXCERPT ? text.search(pattern) : 0;
    const start = hit > EXCERPT / 2 ? hit - 40 : 0;
    const end = start + EXCERPT;
    const shown = (start ? "… " : "") + text.slice(start, end) + (text.length > end ? " …" : "");
    return shown.split(pattern).map((part, i) => (i % 2 ? element("mark", part) : part));
  }

  function result(entry, marks) {
    const link = element("a", entry.title);
    link.href = entry.address;
    const text = element("p", ...excerpt(entry.text, marks));
    return element("li", link, " ", element("small", entry.within), text);
  }

  function show() {
    const query = new URLSearchParams(location.search).get("q") ?? "";
    form.elements.q.value = query.replace(/\s*\n\s*/g, " ");
    const isAsked = query.trim() !== "";
    const { found, marks } = isAsked ? (rank ??= makeRanking(SEARCH_DATA))(query) : { found: [] };
    const extend = () => {
      const next = found.slice(list.children.length, list.children.length + PAGE_SIZE);
      list.append(...next.map((entry) => result(entry, marks)));
      more.hidden = list.children.length === found.length;
    };
    list.replaceChildren();
    extend();
    more.onclick = () => {
      const count = list.children.length;
      extend();
      list.children[count].querySelector("a").focus();
    };
    status.textContent = status.dataset[found.length ? "found" : isAsked ? "nothing" : "empty"];
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    history.pushState(null, "", `?${new URLSearchParams(new FormData(form))}`);
    show();
  });
  addEventListener("popstate", show);
  show();
  if (!list.children.length) form.elements.q.focus();
});
