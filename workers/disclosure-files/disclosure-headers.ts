import { PERMNO_HEADERS, TICKER_HEADERS } from '../tables/security-cells.ts';
import type { TableRow } from '../tables/table-row.ts';
import { CIK_HEADERS } from './ticker-map.ts';

/** A call is held on this day, but a filing's is the first or last day of the period that it reports on. */
export const DOUBTFUL_DATES = ['report date', 'reported date', 'start date'];
// biome-ignore format: a line for each side of the Atlantic
const ZONES = [
  '', 'utc', 'gmt', 'bst', 'cet', 'cest',
  ...['eastern', 'central', 'mountain', 'pacific'].flatMap((it) => [it, `${it[0]}t`, `${it[0]}st`, `${it[0]}dt`]),
];

/** Each header as it stands, and with a zone. */
function zoned(headers: string[]): string[] {
  return headers.flatMap((header) => [...ZONES.map((zone) => `${header} ${zone}`.trim()), `utc ${header}`]);
}

// biome-ignore format: a line for each kind of name
export const COLUMNS = {
  id: ['id', 'disclosure id', 'document id', 'doc id', 'accession', 'accession number', 'accession no'],
  ticker: [...TICKER_HEADERS, 'company ticker', 'ticker name', 'stock ticker', 'symbol value'],
  cik: CIK_HEADERS,
  permno: PERMNO_HEADERS,
  released_at: zoned([
    'released_at', 'released', 'release datetime', 'published at', 'published', 'accepted at', 'accepted',
    'acceptance datetime', 'filed at', 'datetime', 'timestamp',
    'release date', 'announcement date', 'call date', 'event date', 'publication date', 'published date',
    'date', 'filing date', 'date filed', 'filed',
    'most important date', 'event datetime', 'call datetime', 'event timestamp', 'conference date',
    'earnings call date', 'earnings date', 'transcript date', 'publish date', 'accepted date', 'anndats',
    ...DOUBTFUL_DATES,
  ]),
  time: zoned([
    'time', 'release time', 'announcement time', 'call time', 'acceptance time',
    'most important time', 'event time', 'earnings call time', 'earnings time', 'anntims',
  ]),
  time_zone: ['time_zone', 'tz', 'utc offset', 'gmt offset'],
  session: [
    'market session', 'before after market', 'bmo amc', 'report time', 'time of day', 'earnings timing',
    'timing', 'when', 'hour', 'session',
  ],
  form: ['form', 'form type', 'filing type', 'document type', 'type'],
  items: ['items', 'item', 'item numbers'],
  return: ['return', 'ret'],
  return_date: ['return_date', 'ret date'],
  text: [
    'text', 'transcript', 'body', 'content', 'full text', 'disclosure', 'press release', 'html', 'document',
    'transcript text', 'transcripts', 'full transcript', 'full transcript text', 'call transcript',
    'earnings transcript', 'earnings call transcript', 'transcript content', 'transcript body', 'raw transcript',
    'structured content', 'transcript split', 'component text', 'speech', 'utterance', 'call text',
    'filing text', 'article', 'article text', 'sections',
  ],
  file: ['file', 'path', 'file name', 'file path'],
  speaker: ['transcript person name', 'speaker name', 'speaker'],
  role: ['speaker title', 'speaker role', 'job title', 'role', 'speaker type name', 'speaker type'],
  firm: ['company of person', 'speaker company', 'affiliation'],
  part: ['transcript component type name', 'component type', 'section name', 'section'],
  call: ['key dev id', 'event id', 'call id'],
  version: ['transcript id'],
  turn: [
    'component order', 'turn', 'turn number', 'turn index', 'paragraph number', 'speaker order',
    'sequence', 'seq', 'order',
  ],
};

export type DisclosureColumn = keyof typeof COLUMNS;
export type DisclosureRow = TableRow<DisclosureColumn>;

/** The keys of fields that come after the others, however the file orders them. */
export const LAST_PART =
  /^(?:q(?:and|n)?a|questions?(?:and)?answers?|ex(?:hibit)?99\d{0,2})(?:session|section|text)?$/;
/** The keys of fields that each hold a part of one text: a form's items, a call's halves, numbered pieces. */
export const TEXT_PART = new RegExp(
  [
    /^(?:part(?:\d|i{1,2}))?(?:item|section)\d{1,3}[a-c]?(?:text)?$/,
    /^(?:text|transcript(?:text)?|body|content)(?:part)?\d{1,2}$/,
    /^(?:(?:prepared|management|opening)remarks|presentation|managementdiscussion)(?:section|text)?$/,
    LAST_PART,
  ]
    .map(({ source }) => source)
    .join('|'),
);
