// What the style sheet cannot do alone to fit a page to its window.
(() => {
  // A long name may break after a dot, an underscore or a bracket, or between the words of a class.
  const JOINT = /(?<=\w[._/])(?=[A-Za-z_])|(?<=\w[(=])(?=[^)=])/;
  const HUMP = /(?<=[a-z]{3})(?=[A-Z][a-z]{2})/;
  const LONG = /[!-~]{18,}/g;
  const allowBreaks = (root) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts) {
      const names = [...text.data.matchAll(LONG)];
      if (!names.length || text.parentElement.closest("pre, script, style, select, svg, .math")) continue;
      for (const { 0: name, index } of names.reverse()) {
        const parts = name.split(JOINT).flatMap((part) => (part.length > 26 ? part.split(HUMP) : part));
        let end = index + name.length;
        for (const part of parts.slice(1).reverse()) {
          end -= part.length;
          text.splitText(end).before(document.createElement("wbr"));
        }
      }
    }
  };
  document.querySelectorAll("article, .bd-sidebar-primary, .bd-toc, .prev-next-area").forEach(allowBreaks);
  // A browser would also break after a hyphen, as in --old-python or -max.
  for (const word of document.querySelectorAll("article :is(span.pre, code:not(:has(*)))")) {
    if (/^(?=.*-)\S{2,24}$/.test(word.textContent)) word.style.whiteSpace = "nowrap";
  }

  // A table keeps its labels in sight. One of sentences that has no room is stacked, with a label
  // above each cell. A grid that has no room scrolls under its pinned first row and column.
  const tables = [...document.querySelectorAll(".pst-scrollable-table-container > table")].map((table) => {
    const heads = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent.trim());
    const rows = [...table.tBodies].flatMap((body) => [...body.rows]);
    for (const row of rows.filter(({ cells }) => cells.length === heads.length)) {
      heads.forEach((head, column) => head && (row.cells[column].dataset.label = head));
    }
    const values = rows.flatMap((row) => [...row.cells].slice(1));
    // A Chinese character is as wide as two letters.
    const width = values.map((cell) => cell.textContent.trim()).join("").replace(/[^ -~]/g, "xx").length;
    const isProse = !table.matches(".by-release") && width > 18 * values.length;
    return { box: table.parentElement, table, isProse, columns: heads.length };
  });
  const fit = () => {
    // A folded table has no width until it is opened. A phone's address bar changes only the height.
    const stale = tables.filter(({ box, room }) => box.offsetWidth && box.offsetWidth !== room);
    for (const { box } of stale) delete box.dataset.layout;
    const layouts = stale.map((entry) => {
      const { box, table, isProse, columns } = entry;
      entry.room = box.offsetWidth;
      const spills = Math.max(box.scrollWidth, table.scrollWidth) > entry.room + 1;
      if (isProse && (spills || entry.room < Math.min(600, 170 * columns))) return "stacked";
      return spills ? "pinned" : "fits";
    });
    stale.forEach(({ box }, index) => (box.dataset.layout = layouts[index]));
  };
  fit();
  for (const type of ["resize", "toggle", "change"]) addEventListener(type, fit, true);

  // The theme leaves a drawer open over the section that was chosen in it.
  document.addEventListener("click", ({ target }) => {
    target.closest("a[href*='#']")?.closest("dialog[id$=sidebar-modal]")?.close();
  }, true);
})();
