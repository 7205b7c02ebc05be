const CREDIT = /Image source: The Motley Fool|This article is a transcript of this conference call/;
const FIRST_WORDS = /^(?:Prepared Remarks:?$|Full Conference Call Transcript$|Operator(?::|$))/i;
/** Below the call stand later headlines and quotes, which tell how the stock has moved since. */
const FOOT =
  /^(?:(?:More [A-Z.-]+ analysis|All earnings call transcripts|Read Next|Related Articles|Stocks Mentioned)$|This article is a transcript of)/;
/** From the first line of each pair up to the second, the words are the publisher's. */
const INSERTS: [RegExp, RegExp][] = [
  [/^Contents:$/, /^(?:• )?Call Participants$/i],
  [/^(?:Takeaways|Risks|Summary|Need a quote from .*)$/i, /^Full Conference Call Transcript$/i],
  [/^(?:\d+ stocks we like better|Should you (?:invest|buy))/, /^\*Stock Advisor returns as of/],
];
/** The move of the stock on the day that the page was saved, which may be the very return to predict. */
const QUOTE = /\( ?([A-Z.]{1,6}) ?[-+]?\d+\.\d+% ?\)/g;

/** A call from the Motley Fool without the site's menus, summaries and advertisements. Any other text stays whole. */
export function withoutPublisher(page: string[]): string[] {
  if (!page.some((line) => CREDIT.test(line))) return page;
  return withoutMargins(page.map((line) => line.replace(QUOTE, '($1)')));
}

function withoutMargins(page: string[]): string[] {
  const start = page.findIndex((line) => FIRST_WORDS.test(line));
  if (start < 0) return page;
  const foot = page.findIndex((line, at) => at > start && FOOT.test(line));
  const credit = page.slice(0, start).findLastIndex((line) => CREDIT.test(line));
  const title = page
    .slice(0, credit + 1)
    .findLast((line) => /\bEarnings\b.*\bTranscript\b/.test(line.slice(0, 200)));
  const lines = [title ?? '', ...page.slice(credit + 1, foot < 0 ? undefined : foot)];
  for (const [first, last] of INSERTS) {
    const from = lines.findIndex((line) => first.test(line));
    const to = lines.findIndex((line, at) => at > from && last.test(line));
    if (from >= 0 && to >= 0) lines.splice(from, to - from + 1);
  }
  return lines;
}
