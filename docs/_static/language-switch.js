// The link to the other language keeps the query, and the place that is being read.
(() => {
  const top = (element) => element.getBoundingClientRect().top;
  const isShown = (element) => element.getClientRects().length > 0;

  // The address's own anchor while it is on screen; otherwise the last section or clause that
  // starts in or above the top third of the window.
  const place = () => {
    const named = document.getElementById(location.hash.slice(1)) ?? document.querySelector(":target");
    if (named && top(named) > -innerHeight / 3 && top(named) < innerHeight) return location.hash;
    if (scrollY === 0) return location.hash; // The keyboard's way to the header passes the top.
    const passed = [...document.querySelectorAll("article section[id], article .clause[id]")].filter(
      (element) => isShown(element) && top(element) < innerHeight / 3,
    );
    return passed.length > 1 ? `#${passed.at(-1).id}` : "";
  };

  const update = (hash) => {
    for (const link of document.querySelectorAll("a.language-switch")) {
      Object.assign(link, { search: location.search, hash });
    }
  };

  update(location.hash);
  addEventListener("hashchange", () => update(location.hash));
  // Every way to follow or copy a link starts with one of these.
  for (const type of ["pointerover", "pointerdown", "focusin", "click"]) {
    document.addEventListener(type, ({ target }) => target.closest?.("a.language-switch") && update(place()));
  }
})();
