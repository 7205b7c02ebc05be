import pLimit from 'p-limit';
import { splitSubmission } from '../../../core/disclosure/sgml.ts';
import { isSubmission, readSubmission, type Submission } from '../../../core/disclosure/submission.ts';
import { InputError, messageOf, NotFoundError } from '../../../core/errors.ts';
import type { Gate } from '../../../db/queue/gates.ts';
import { baseAddress, type HttpReply, OutsideService } from '../outside-service.ts';
import {
  ACCESSION,
  type FeedPage,
  type FirmHistory,
  type IndexRow,
  parseDirectory,
  parseFeedPage,
  parseFirmHistory,
  parseMasterIndex,
  parseOlderPage,
  parseTickerList,
  type TickerList,
} from './replies.ts';

export const FEED_PAGE_ENTRIES = 100;
const BLOCK_MS = 600_000;
const TICKERS_KEPT_MS = 600_000;

interface EdgarOptions {
  contact: string | undefined;
  gate: Gate;
  /** One base that stands in for both of the SEC's hosts. */
  url?: string | undefined;
  /** How long every worker keeps away after a block. */
  pauseMs?: number | undefined;
}

/** One request to a call, and no retries. A page that EDGAR does not have is null. */
export class EdgarClient {
  private readonly service: OutsideService;
  /** Its requests go to the gate at once. The others queue before it, so they are at most one ahead. */
  private readonly urgentService: OutsideService;
  private readonly www: string;
  private readonly data: string;
  private readonly pauseMs: number;
  private tickers: { list: TickerList; at: number } | undefined;

  constructor({ contact, gate, url, pauseMs = BLOCK_MS }: EdgarOptions) {
    const headers = { 'user-agent': userAgentOf(contact) };
    this.www = baseAddress(url ?? 'https://www.sec.gov', 'EDGAR');
    this.data = baseAddress(url ?? 'https://data.sec.gov', 'EDGAR');
    this.pauseMs = pauseMs;
    const probeUrl = `${this.www}/Archives/edgar/daily-index/index.json`;
    const oneAtATime = pLimit(1);
    const queued: Gate = {
      turn: (signal) => oneAtATime(() => gate.turn(signal)),
      pause: (ms, cause) => gate.pause(ms, cause),
    };
    this.service = new OutsideService({ name: 'EDGAR', gate: queued, headers, probeUrl });
    this.urgentService = new OutsideService({ name: 'EDGAR', gate, headers, probeUrl });
  }

  async submission(
    filing: { cik: number; accession: string; isUrgent?: boolean },
    signal: AbortSignal,
  ): Promise<Submission> {
    const { cik, accession, isUrgent } = filing;
    if (!ACCESSION.test(accession)) {
      throw new InputError(
        `${JSON.stringify(accession)} is not an accession number like 0001234567-24-000001.`,
      );
    }
    const url = `${this.www}/Archives/edgar/data/${cik}/${accession}.txt`;
    const submission = await this.read(url, 'a submission', wholeSubmission, signal, isUrgent);
    if (!submission)
      throw new NotFoundError('EDGAR does not have this filing; the SEC may have withdrawn it.');
    if (submission.accession === accession) return submission;
    throw new Error(`EDGAR sent ${submission.accession} in place of the filing asked for.`);
  }

  /** Today's tickers, in the SEC's order: a firm's main one comes first. An answer is kept for ten minutes. */
  async tickerList(signal: AbortSignal): Promise<TickerList> {
    if (this.tickers && Date.now() - this.tickers.at < TICKERS_KEPT_MS) return this.tickers.list;
    const url = `${this.www}/files/company_tickers.json`;
    const list = await this.read(url, 'its list of tickers', parseTickerList, signal);
    if (!list) throw new Error(`EDGAR has no list of tickers at ${url}.`);
    this.tickers = { list, at: Date.now() };
    return list;
  }

  firmHistory(cik: number, signal: AbortSignal): Promise<FirmHistory | null> {
    const url = `${this.data}/submissions/CIK${String(cik).padStart(10, '0')}.json`;
    return this.read(url, "a firm's filings", (body) => parseFirmHistory(body, cik), signal);
  }

  olderPage(cik: number, name: string, signal: AbortSignal): Promise<IndexRow[] | null> {
    const url = `${this.data}/submissions/${encodeURIComponent(name)}`;
    return this.read(url, "a firm's filings", (body) => parseOlderPage(body, cik), signal);
  }

  /** The files among the daily indexes of a quarter such as `2024/QTR2`. */
  dailyIndexNames(quarter: string, signal: AbortSignal): Promise<string[] | null> {
    const url = `${this.www}/Archives/edgar/daily-index/${quarter}/index.json`;
    return this.read(url, 'a list of daily indexes', parseDirectory, signal);
  }

  /** `path` is like `daily-index/2024/QTR2/master.20240502.idx`. */
  masterIndex(path: string, signal: AbortSignal): Promise<IndexRow[] | null> {
    return this.read(`${this.www}/Archives/edgar/${path}`, 'a whole index', parseMasterIndex, signal);
  }

  /** One page of the feed, `start` entries from the newest. */
  async latestFilings(form: string, start: number, signal: AbortSignal): Promise<FeedPage> {
    const query = `type=${encodeURIComponent(form)}&owner=include&count=${FEED_PAGE_ENTRIES}&start=${start}`;
    const url = `${this.www}/cgi-bin/browse-edgar?action=getcurrent&${query}&output=atom`;
    const page = await this.read(url, 'its latest filings', parseFeedPage, signal);
    if (!page) throw new Error(`EDGAR has no feed of latest filings at ${url}.`);
    return page;
  }

  private async read<T>(
    url: string,
    wanted: string,
    parse: (body: Buffer) => T | undefined,
    signal: AbortSignal,
    isUrgent = false,
  ): Promise<T | null> {
    const reply = await (isUrgent ? this.urgentService : this.service).get(url, signal);
    if (isMissing(reply)) return null;
    if ([401, 403, 429].includes(reply.status)) {
      const fix = reply.body.includes('Undeclared Automated Tool')
        ? 'give your name and a real email address with --edgar-contact'
        : 'if it happens again, stop other programs that call it from this network';
      const cause = `EDGAR has blocked our requests (${this.service.describe(reply)}); ${fix}.`;
      throw await this.service.paused(Math.max(this.pauseMs, reply.retryAfterMs ?? 0), cause);
    }
    const parsed = reply.status === 200 ? parse(reply.body) : undefined;
    if (parsed === undefined) throw this.service.unexpected(reply, wanted);
    return parsed;
  }
}

function userAgentOf(contact = ''): string {
  // A header takes only plain ASCII on one line.
  const plain = contact
    .slice(0, 200)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^!-~]+/g, ' ')
    .trim();
  if (/[\w+-]@[\w-]+(?:\.[\w-]+)+/.test(plain)) return `Tribunal ${plain}`;
  throw new InputError(
    'the SEC wants an email address with every request to EDGAR; give yours with --edgar-contact "NAME EMAIL".',
  );
}

/** The store behind EDGAR answers 403 for a file that it lacks. Only the body tells that from a block. */
function isMissing({ status, body }: HttpReply): boolean {
  return status === 404 || (status === 403 && body.includes('<Code>AccessDenied</Code>'));
}

/** A download that was cut short may come whole next time, unlike a file on disk. */
function wholeSubmission(body: Buffer): Submission | undefined {
  if (!isSubmission(body)) return undefined;
  try {
    splitSubmission(body);
  } catch (error) {
    throw new Error(messageOf(error));
  }
  return readSubmission(body);
}
