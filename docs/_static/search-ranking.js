// Ranks the entries of search-data.js for a query. Lunr does the scoring. This file splits Chinese
// and code into terms, and puts first an error or a name that the query quotes.
function makeRanking({ entries, synonyms, filler }) {
  const HAN = /\p{Script=Han}/u;
  const RUNS = /\p{Script=Han}+|\d+\.[\dx]+|[A-Za-z_\d]+/gu;
  const anyOf = (phrases) => {
    const sorted = [...phrases].sort((a, b) => b.length - a.length);
    const escaped = sorted.map((phrase) => phrase.replace(/[.*+?()]/g, "\\$&"));
    const [han, latin] = [true, false].map((is) => escaped.filter((p) => HAN.test(p) === is));
    return new RegExp(`${han.join("|")}|\\b(?:${latin.join("|")})\\b`, "gi");
  };
  const meanings = new Map(
    synonyms.flatMap((group, n) => group.split(", ").map((phrase) => [phrase, `~${n}`])),
  );
  const SYNONYM = anyOf(meanings.keys());
  const FILLER = anyOf(filler.split(/,\s+/));

  const stems = new Map();
  function stem(word) {
    if (!stems.has(word)) {
      const token = lunr.stopWordFilter(new lunr.Token(word));
      stems.set(word, token ? [lunr.stemmer(token).toString()] : []);
    }
    return stems.get(word);
  }

  // Chinese becomes overlapping pairs of characters, which needs no dictionary.
  function termsOfRun(run) {
    if (HAN.test(run)) return [...run].slice(1).map((second, i) => run[i] + second);
    const words = run.split(/_|(?<=[a-z])(?=[A-Z])/).filter(Boolean);
    const whole = words.length > 1 ? [run] : [];
    return [...whole, ...words].flatMap((word) => stem(word.toLowerCase()));
  }

  function terms(text = "") {
    const meant = (text.match(SYNONYM) ?? []).map((phrase) => meanings.get(phrase.toLowerCase()));
    return [...(text.replace(FILLER, " ").match(RUNS) ?? []).flatMap(termsOfRun), ...meant];
  }

  const FIELDS = { title: 2, words: 3, within: 0.5, text: 1 };
  const documents = entries.map((entry) =>
    Object.fromEntries(Object.keys(FIELDS).map((field) => [field, terms(entry[field])])),
  );
  const known = new Set(documents.flatMap((fields) => Object.values(fields).flat()));

  // Indexing every term would take five times as long, and a visit seldom has many queries.
  function indexOf(isNeeded) {
    const builder = new lunr.Builder();
    builder.b(0.3);
    for (const [field, boost] of Object.entries(FIELDS)) {
      builder.field(field, { boost, extractor: ({ id }) => documents[id][field].filter(isNeeded) });
    }
    documents.forEach((fields, id) => {
      builder.add({ id }, { boost: entries[id].weight });
      for (const field of Object.keys(FIELDS)) {
        // A long list of readers' words is no weaker a match than a short one.
        const length = field === "words" ? 1 : fields[field].length;
        builder.fieldLengths[new lunr.FieldRef(id, field)] = length;
      }
    });
    return builder.build();
  }

  // In a traceback the last error says what went wrong, and the frames only say where.
  function split(query) {
    const text = query.replace(/Traceback \(most recent call last\):?|File "[^"]*", line \d+(, in \S+)?|\S*[/\\]\S+[/\\]\S+/g, " ");
    const last = [...text.matchAll(/\b\w*(Error|Exception|NotMet)\b(?=:)/g)].at(-1);
    return last ? [text.slice(last.index), text.slice(0, last.index)] : [text, ""];
  }

  function scored(main, frames) {
    const [wanted, around] = [main, frames].map((text) => new Set(terms(text)));
    if (!wanted.size && !around.size) return [];
    const misspelt = [...wanted].filter((term) => !known.has(term) && /^[a-z]\w{3,30}$/.test(term));
    const starts = new Set(misspelt.map((term) => term.slice(0, 2)));
    const index = indexOf((term) => wanted.has(term) || around.has(term) || starts.has(term.slice(0, 2)));
    const found = index.query((query) => {
      for (const term of wanted) query.term(term);
      for (const term of around) query.term(term, { boost: 0.15 });
      for (const term of misspelt) {
        query.term(term, { boost: 0.5, wildcard: lunr.Query.wildcard.TRAILING });
        if (term.length > 4) query.term(term, { boost: 0.5, editDistance: 1 });
      }
    });
    // An entry loses by each word of the query that it lacks, and by a rare word most.
    const rarity = (term) => (known.has(term) ? lunr.idf(index.invertedIndex[term], entries.length) : 0);
    const rarities = new Map([...wanted].map((term) => [term, rarity(term) ** 2]));
    return found.map(({ ref, score, matchData }) => {
      const covered = Object.keys(matchData.metadata).reduce((sum, term) => sum + (rarities.get(term) ?? 5), 0);
      return { entry: entries[ref], score: score * covered };
    }).sort((a, b) => b.score - a.score).map(({ entry }) => entry);
  }

  const bare = (text) => ` ${text.toLowerCase().match(/[a-z\d_]+|\p{Script=Han}/gu)?.join(" ")} `;
  function quotedErrors(main) {
    const quoted = bare(main);
    const errors = entries.filter((entry) => entry.address.startsWith("docs/errors.html#"));
    return errors
      .filter((entry) => bare(entry.title).split(" ").length > 4 && quoted.includes(bare(entry.title)))
      .sort((a, b) => b.title.length - a.title.length);
  }

  // A plain word, such as "load", is taken for a name only if the query has nothing else.
  function namedIn(text) {
    const words = text.replace(FILLER, " ").match(/['"`]?[A-Za-z_][\w.-]*\w|\p{Script=Han}{2,}/gu) ?? [];
    const own = words.filter((word) => !/^(paddle|fluid)$/i.test(word) && stem(word.toLowerCase()).length);
    const paths = own.filter((word) => own.length === 1 || /['"`._-]|[a-z][A-Z]|[A-Za-z]\d/.test(word));
    const context = new Set(text.split(/\W+/));
    const fit = (name, last) => {
      const parts = name.split(".");
      if (parts.at(-1).toLowerCase() !== last.toLowerCase()) return 0;
      return 1 + parts.filter((part) => context.has(part)).length - parts.length / 10;
    };
    return paths.flatMap((path) => {
      const last = path.split(/['"`.]/).at(-1);
      const fits = entries.map((entry) => [entry, Math.max(0, ...(entry.names ?? []).map((name) => fit(name, last)))]);
      return fits.filter(([, value]) => value).map(([entry, value]) => [entry, value + entry.weight]);
    }).sort((a, b) => b[1] - a[1]).slice(0, own.length === 1 ? 3 : 2).map(([entry]) => entry);
  }

  // A page's third and later sections wait until every other page has had its turn.
  function varied(ranked) {
    const counts = new Map();
    const [early, late] = [[], []];
    for (const entry of ranked) {
      const page = entry.address.split("#")[0];
      counts.set(page, (counts.get(page) ?? 0) + 1);
      (counts.get(page) > (page.includes("/rules/") ? 1 : 2) ? late : early).push(entry);
    }
    return [...early, ...late];
  }

  return (query) => {
    const [main, frames] = split(query.normalize("NFKC"));
    const [best, ...others] = scored(main, frames);
    const named = namedIn(main);
    // For an error that has no entry of its own, the closest text comes before the names in it.
    const isError = /Error\b|Exception\b/.test(main);
    const first = [...quotedErrors(main), ...(isError ? [named[0], best] : []), ...named, best];
    const found = varied(new Set([...first, ...others].filter(Boolean)));
    const marks = (main.replace(FILLER, " ").match(RUNS) ?? []).flatMap((run) => (HAN.test(run) ? termsOfRun(run) : stem(run.toLowerCase()).length && run.length > 1 ? [run] : []));
    return { found, marks };
  };
}
