// Lists what changes between two releases. The pair lives in the address, as ?from=1.8.5&to=2.0.0,
// and the boxes and the list are always drawn from there.
(() => {
  const picker = document.getElementById("release-picker");
  if (!picker) return;
  const { pieces, pairs } = JSON.parse(picker.querySelector("script").textContent);
  const list = picker.querySelector("[aria-live]");
  const boxes = [...picker.querySelectorAll("select")];
  const chosen = () => Object.fromEntries(boxes.map((box) => [box.name, box.value]));
  let drawn;

  const draw = () => {
    const query = new URLSearchParams(location.search);
    for (const box of boxes) {
      // "1.7" means the recorded release of that series.
      const asked = `${query.get(box.name)}.`.toLowerCase();
      const options = [...box.options];
      const named = options.find(({ value }) => `${value}.`.toLowerCase().startsWith(asked));
      box.value = (named ?? options.find((option) => option.defaultSelected)).value;
    }
    const pair = chosen();
    if (drawn === `${pair.from} ${pair.to}`) return;
    drawn = `${pair.from} ${pair.to}`;
    list.innerHTML = pairs[drawn].map((number) => pieces[number]).join("");
    for (const name of list.querySelectorAll("[data-side]")) name.textContent = pair[name.dataset.side];
    for (const link of list.querySelectorAll("a")) {
      link.search = `${new URLSearchParams(pair)}&${link.search.slice(1)}`;
    }
    for (const group of list.querySelectorAll("details")) {
      group.open = history.state?.open?.includes(group.dataset.kind) ?? group.open;
    }
  };

  // The browser cannot find a change by itself, since the list is drawn by this script.
  const reveal = () => {
    const change = document.getElementById(location.hash.slice(1).replaceAll("%40", "@"));
    if (!list.contains(change)) return;
    change.closest("details").open = true;
    change.scrollIntoView({ block: "center", behavior: "instant" });
    change.querySelector("a").focus({ preventScroll: true });
  };

  picker.addEventListener("change", () => {
    history.replaceState(null, "", `?${new URLSearchParams(chosen())}`);
    draw();
  });
  // Back then returns to the change that was followed, even if the page is loaded again.
  list.addEventListener("click", ({ target }) => {
    const change = target.closest("a")?.closest("li");
    if (change) history.replaceState(history.state, "", `#${change.id}`);
  });
  const rememberGroups = () => {
    const open = [...list.querySelectorAll("details[open]")].map((group) => group.dataset.kind);
    history.replaceState({ open }, "");
  };
  list.addEventListener("toggle", rememberGroups, true);
  // The reader has moved on from that change if they follow any other link.
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("article a");
    if (link && !list.contains(link) && location.hash.startsWith("#change/")) {
      history.replaceState(history.state, "", location.pathname + location.search);
    }
  });
  addEventListener("popstate", draw);
  addEventListener("hashchange", reveal);
  addEventListener("pageshow", () => {
    draw();
    reveal();
  });
  picker.hidden = false;
  draw();
})();
