// Narrows a page of cases down to what the address asks for.
//   ?from=1.8.5&to=2.0.0&before=CASE&after=CASE   one change: each release's result
//   ?api=*ByNorm&releases=1.6.1,1.7.2             one cell of a table
(() => {
  // All cases were once on one page, under anchors such as #clause-norm-per-tensor-1-6-1.
  const listed = [...document.querySelectorAll("#case-pages > li")]
    .filter((item) => location.hash.startsWith(`#${item.id}-`))
    .sort((one, other) => other.id.length - one.id.length);
  if (listed.length) location.replace(listed[0].querySelector("a").href);

  const page = document.getElementById("cases");
  if (!page) return;
  const asked = Object.fromEntries(new URLSearchParams(location.search));
  const isChange = Boolean(asked.from && asked.to);
  const patterns = (asked.api ?? "*").split(" ").map(
    (glob) => new RegExp(`^${glob.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*")}$`),
  );

  const wantedReleases = ({ name, apis }) => {
    if (isChange) return [name === asked.before && asked.from, name === asked.after && asked.to];
    const calls = apis.split(" ").some((api) => patterns.some((pattern) => pattern.test(api)));
    return calls ? (asked.releases ?? "").split(",") : [];
  };
  const found = [...page.querySelectorAll(".recorded")]
    .map((block) => {
      const wanted = wantedReleases(block.dataset);
      const rows = [...block.querySelectorAll(".result")]
        .map((row) => ({ row, releases: wanted.filter((r) => row.dataset.targets.split(" ").includes(r)) }))
        .filter(({ releases }) => releases.length)
        .sort((one, other) => wanted.indexOf(one.releases[0]) - wanted.indexOf(other.releases[0]));
      const leads = isChange
        ? block.dataset.name === asked.before
        : rows.some(({ row }) => row.matches(".differs"));
      return { block, rows, leads };
    })
    .filter(({ rows }) => rows.length)
    .sort((one, other) => other.leads - one.leads);
  if (!found.length) return; // No query, or one that fits nothing: the whole page stays.

  const comma = document.documentElement.lang.startsWith("zh") ? "、" : ", ";
  for (const { block, rows } of found) {
    for (const row of block.querySelectorAll(".result")) row.remove();
    for (const { row, releases } of rows) {
      row.querySelector(".releases").textContent = releases.join(comma);
      block.querySelector("dl").append(row);
    }
  }
  const blocks = found.map(({ block }) => block);
  for (const block of page.querySelectorAll(".recorded")) if (!blocks.includes(block)) block.remove();
  // The first block is the address's anchor, and would lose :target if it were moved.
  blocks[0].after(...blocks.slice(1));
  page.classList.add("narrowed");
  page.querySelector("[data-show-all]").hidden = false;

  const offer = (way) => {
    for (const link of page.querySelectorAll("[data-back]")) link.hidden = link.dataset.back !== way;
    return page.querySelector(`[data-back=${way}]`);
  };
  const site = new URL(document.documentElement.dataset.content_root, location.href).href;
  let back = page.querySelector("[data-back=clause]");
  if (isChange) {
    back = offer("changes");
    back.search = new URLSearchParams({ from: asked.from, to: asked.to });
    back.hash = `change/${page.querySelector(".clause-id").textContent}/${asked.before}/${asked.after}`;
  } else if (document.referrer.startsWith(site) && !document.referrer.includes("/docs/cases/")) {
    back = offer("table");
    back.href = document.referrer;
    back.hash = `row-${page.querySelector(".clause-id").hash.slice(1)}`;
  }
  addEventListener("load", () => back.focus({ preventScroll: true }));
})();
