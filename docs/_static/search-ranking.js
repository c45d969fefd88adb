// Ranks the entries of search-data.js for a query. Lunr does the scoring. This file splits Chinese
// and code into terms, and puts first an error or a name that the query quotes.
function makeRanking({ entries, synonyms, filler }) {
  const HAN = /\p{Script=Han}/u;
  const RUNS = /\p{Script=Han}+|\d+\.[\dx]+|\w+/gu;
  const FRAMES = /Traceback \(most recent call last\)|File "[^"]*", line \d+(, in \S+)?/g;
  const PATH = /[^\s/\\]*(?:[/\\][^\s/\\]+){2,}/g;
  const ERROR = /\b\w*(?:Error|Exception|NotMet)(?=:)/g;
  const BOOSTS = { title: 2, words: 3, within: 0.5, text: 1 };
  const LONGEST_QUERY = 4000;

  function anyOf(phrases) {
    const sorted = [...phrases].sort((a, b) => b.length - a.length);
    const escaped = sorted.map((phrase) => phrase.replace(/[.*+?()]/g, "\\$&"));
    const [han, latin] = [true, false].map((is) => escaped.filter((p) => HAN.test(p) === is));
    return new RegExp(`${han.join("|")}|\\b(?:${latin.join("|")})\\b`, "gi");
  }
  const meanings = new Map(
    synonyms.flatMap((line, n) => line.split(", ").map((phrase) => [phrase, `~${n}`])),
  );
  const [SYNONYM, FILLER] = [meanings.keys(), filler.split(/,\s+/)].map(anyOf);

  // A list of the word's stem, or an empty one for a word such as "the".
  const stems = new Map();
  function stem(word) {
    if (!stems.has(word)) {
      const token = lunr.stopWordFilter(new lunr.Token(word.toLowerCase()));
      stems.set(word, token ? [lunr.stemmer(token).toString()] : []);
    }
    return stems.get(word);
  }

  // Chinese becomes overlapping pairs of characters, which needs no dictionary.
  function termsOfRun(run) {
    if (HAN.test(run)) return [...run].slice(1).map((second, i) => run[i] + second);
    const words = run.split(/_|(?<=[a-z])(?=[A-Z])/).filter(Boolean);
    return [...(words[0] === run ? [] : [run]), ...words].flatMap(stem);
  }

  const runs = (text) => text.replace(FILLER, " ").match(RUNS) ?? [];
  function terms(text = "") {
    const meant = (text.match(SYNONYM) ?? []).map((phrase) => meanings.get(phrase.toLowerCase()));
    return [...runs(text).flatMap(termsOfRun), ...meant];
  }

  const documents = entries.map((entry) =>
    Object.fromEntries(Object.keys(BOOSTS).map((field) => [field, terms(entry[field])])),
  );
  const known = new Set(documents.flatMap((fields) => Object.values(fields).flat()));

  // Indexing every term would take five times as long, and a visit seldom has many queries.
  function indexOf(isNeeded) {
    const builder = new lunr.Builder();
    builder.b(0.3);
    for (const [field, boost] of Object.entries(BOOSTS)) {
      builder.field(field, { boost, extractor: ({ id }) => documents[id][field].filter(isNeeded) });
    }
    documents.forEach((fields, id) => {
      builder.add({ id }, { boost: entries[id].weight });
      for (const field of Object.keys(BOOSTS)) {
        // A long list of readers' words is no weaker a match than a short one.
        const length = field === "words" ? 1 : fields[field].length;
        builder.fieldLengths[new lunr.FieldRef(id, field)] = length;
      }
    });
    return builder.build();
  }

  const bestFirst = (pairs) => pairs.sort((a, b) => b[1] - a[1]).map(([entry]) => entry);

  // In a traceback the last error says what went wrong, and the lines before it only say where.
  function split(query) {
    const text = query.replace(FRAMES, " ").replace(PATH, " ");
    const start = [...text.matchAll(ERROR)].at(-1)?.index;
    return { main: text.slice(start), before: text.slice(0, start ?? 0), isError: start >= 0 };
  }

  function scored(main, before) {
    const [wanted, around] = [main, before].map((text) => new Set(terms(text)));
    if (!wanted.size && !around.size) return [];
    const misspelt = [...wanted].filter((term) => !known.has(term) && /^[a-z]\w{3,30}$/.test(term));
    const starts = new Set(misspelt.map((term) => term.slice(0, 2)));
    const index = indexOf((t) => wanted.has(t) || around.has(t) || starts.has(t.slice(0, 2)));
    const found = index.query((query) => {
      for (const term of wanted) query.term(term);
      for (const term of around) query.term(term, { boost: 0.15 });
      for (const term of misspelt) {
        query.term(term, { boost: 0.5, wildcard: lunr.Query.wildcard.TRAILING });
        if (term.length > 4) query.term(term, { boost: 0.5, editDistance: 1 });
      }
    });
    // An entry gains by each word of the query that it has, and by a rare word most.
    const rarity = (term) => lunr.idf(index.invertedIndex[term], entries.length) ** 2;
    const gains = new Map([...wanted].filter((t) => known.has(t)).map((t) => [t, rarity(t)]));
    const gain = (matched) => matched.reduce((sum, term) => sum + (gains.get(term) ?? 5), 0);
    return bestFirst(
      found.map((hit) => [entries[hit.ref], hit.score * gain(Object.keys(hit.matchData.metadata))]),
    );
  }

  // The headings of the error index that the query holds word for word.
  function quotedErrors(main) {
    const words = (text) => text.toLowerCase().match(/[a-z\d]+|\p{Script=Han}/gu) ?? [];
    const quoted = ` ${words(main).join(" ")} `;
    const errors = entries.filter((entry) => entry.address.startsWith("docs/errors.html#"));
    const fits = (title) => title.length > 2 && quoted.includes(` ${title.join(" ")} `);
    return bestFirst(errors.filter((e) => fits(words(e.title))).map((e) => [e, e.title.length]));
  }

  // The entries whose name ends as one of these paths does. More parts in common is better.
  function named(paths, text) {
    const context = new Set(text.split(/\W+/));
    const ends = new Set(paths.map((path) => path.match(/[\w-]+/g).at(-1).toLowerCase()));
    const fit = (parts) => parts.filter((part) => context.has(part)).length - parts.length / 10;
    const fits = entries.flatMap((entry) =>
      (entry.names ?? [])
        .map((name) => name.split("."))
        .filter((parts) => ends.has(parts.at(-1).toLowerCase()))
        .map((parts) => [entry, fit(parts) + entry.weight]),
    );
    return [...new Set(bestFirst(fits))];
  }

  // A plain word, such as "load", is surely a name only if the query has nothing else.
  function namesIn(text) {
    const all = text.replace(FILLER, " ").match(/['"`]?[A-Za-z_][\w.-]*\w\(?|\p{Script=Han}{2,}/gu);
    const words = (all ?? []).filter((w) => !/^(paddle|fluid)$/i.test(w) && stem(w).length);
    const latin = words.filter((word) => !HAN.test(word));
    const code = latin.filter((w) => /['"`._(-]|[a-z][A-Z]|[A-Za-z]\d/.test(w));
    return {
      sure: words.length === 1 ? named(latin, text).slice(0, 3) : named(code, text).slice(0, 2),
      possible: latin.length === 1 ? named(latin, text).slice(0, 1) : [],
    };
  }

  // A page's further sections wait until every other page has had its turn.
  function varied(ranked) {
    const [counts, early, late] = [new Map(), [], []];
    for (const entry of new Set(ranked.filter(Boolean))) {
      const page = entry.address.split("#")[0];
      counts.set(page, (counts.get(page) ?? 0) + 1);
      (counts.get(page) > (page.includes("/rules/") ? 1 : 2) ? late : early).push(entry);
    }
    return [...early, ...late];
  }

  return (query) => {
    const { main, before, isError } = split(query.slice(-LONGEST_QUERY).normalize("NFKC"));
    const [best, second, ...others] = scored(main, before);
    const { sure, possible } = namesIn(main);
    // An error can hold several names, which must not crowd out the closest text.
    const first = [...quotedErrors(main), ...(isError ? [sure[0], best] : []), ...sure];
    const isWord = (run) => run.length > 1 && stem(run).length;
    return {
      found: varied([...first, best, second, ...possible, ...others]),
      marks: runs(main).flatMap((run) => (HAN.test(run) ? termsOfRun(run) : [run].filter(isWord))),
    };
  };
}
