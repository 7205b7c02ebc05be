import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { InputError, OutageError } from '../../../../core/errors.ts';
import { formatNewYork } from '../../../../core/market/time.ts';
import { EdgarClient } from '../../../../workers/clients/edgar/client.ts';
import { filingOf } from '../../../../workers/disclosure-files/filing.ts';
import {
  ACCESS_DENIED,
  BLOCKED,
  errorPage,
  startEdgarServer,
  submissionText,
  UNDECLARED,
} from '../../../support/edgar-server.ts';
import { memoryGate } from '../../../support/gate.ts';

const { signal } = new AbortController();
const contact = 'A Desk desk@example.com';
const filing = {
  cik: 1,
  accession: '0000000001-24-000001',
  acceptedAt: '20240502162000',
  coverTicker: 'ONE',
};
const other = { ...filing, accession: '0000000001-24-000002' };

async function edgar(serverOptions = {}, options = {}) {
  const server = await startEdgarServer({ filings: [filing, other], ...serverOptions });
  onTestFinished(server.close);
  const gate = memoryGate();
  return { server, gate, client: new EdgarClient({ contact, gate, url: server.url, ...options }) };
}

const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);

test('a submission comes whole and packed, in its turn and under the contact', async () => {
  const { server, gate, client } = await edgar();
  expect(await client.submission(filing, signal)).toMatchObject({
    accession: filing.accession,
    filers: [{ cik: 1, name: 'FIRM 1' }],
    items: ['2.02', '9.01'],
    coverTickers: ['ONE'],
  });
  expect(gate.turns).toBe(1);
  expect(server.requests[0].headers).toMatchObject({
    'user-agent': `Tribunal ${contact}`,
    'accept-encoding': expect.stringContaining('gzip'),
  });
});

test("the time is the header's, whatever zone the firm's list uses", async () => {
  const { server, client } = await edgar();
  const list = await fetch(`${server.url}/submissions/CIK0000000001.json`, {
    headers: { 'user-agent': contact },
  });
  const stamps = (await list.json()).filings.recent.acceptanceDateTime;
  expect(stamps).toEqual(['2024-05-02T20:20:00.000Z', '2024-05-02T16:20:00.000Z']);
  for (const each of [filing, other]) {
    const { releasedAt } = filingOf(await client.submission(each, signal));
    expect(formatNewYork(releasedAt)).toBe('2024-05-02T16:20:00-04:00');
  }
});

test.each([undefined, '', 'A Desk', 'desk@', '@example.com'])('the contact %j is refused', async (given) => {
  const failure = await failureOf(edgar({}, { contact: given }));
  expect(failure).toBeInstanceOf(InputError);
  expect(failure.message).toContain('--edgar-contact');
});

test('a contact with accents or line ends stays one header', async () => {
  const { server, client } = await edgar({}, { contact: 'Société 株\r\nX-Other: desk@example.com\n' });
  await client.submission(filing, signal);
  expect(server.requests[0].headers['user-agent']).toBe('Tribunal Societe X-Other: desk@example.com');
});

const whole = submissionText(filing);
test.each([
  ['an empty body', { body: '' }, /HTTP 200: an empty body/],
  ['an error page', errorPage('File Unavailable', 200), /File Unavailable/],
  ['half a document', { body: whole.slice(0, -150) }, /truncated/],
  ['no closing tag', { body: whole.replace('</SEC-DOCUMENT>', '') }, /truncated/],
  ['half a gzip file', { body: gzipSync(whole).subarray(0, 200) }, /broke off/],
  ['another filing', { body: submissionText(other) }, /in place of/],
  ['a server error', errorPage('Unavailable', 503), /HTTP 503/],
])('%s is worth another try', async (_, reply, message) => {
  const { server, gate, client } = await edgar({ behave: () => reply });
  const failure = await failureOf(client.submission(filing, signal));
  expect([failure.name, gate.pauses]).toEqual(['Error', []]);
  expect(failure.message).toMatch(message);
  server.behave = undefined;
  expect((await client.submission(filing, signal)).accession).toBe(filing.accession);
});

test('a connection that drops within the body is worth another try', async () => {
  const behave = (_, response) => void response.writeHead(200).write(whole, () => response.destroy());
  const { client } = await edgar({ behave });
  expect((await failureOf(client.submission(filing, signal))).name).toBe('Error');
});

test.each([
  ['is not found', { status: 404 }, /does not have/],
  ['is denied by the store', ACCESS_DENIED, /does not have/],
  ['is denied in unannounced gzip', { status: 403, body: gzipSync(ACCESS_DENIED.body) }, /does not have/],
  ['is too large', { headers: { 'content-length': 600e6 }, body: whole }, /over 500 MB/],
])('a filing that %s fails for good, and pauses nobody', async (_, reply, message) => {
  const { gate, client } = await edgar({ behave: () => reply });
  const failure = await failureOf(client.submission(filing, signal));
  expect([failure.name, gate.pauses]).toEqual(['InputError', []]);
  expect(failure.message).toMatch(message);
});

test.each([
  [BLOCKED, 600_000, /Request Rate Threshold/],
  [UNDECLARED, 600_000, /--edgar-contact/],
  [{ status: 429, headers: { 'retry-after': '5' } }, 600_000, /HTTP 429/],
  [{ status: 429, headers: { 'retry-after': '900' } }, 900_000, /HTTP 429/],
])('a block pauses every client of the gate (%#)', async (reply, ms, message) => {
  const { server, gate, client } = await edgar({ behave: () => reply });
  const failure = await failureOf(client.submission(filing, signal));
  expect(failure).toMatchObject({
    name: 'OutageError',
    retryAfterMs: ms,
    message: expect.stringMatching(message),
  });
  expect(gate.pauses).toEqual([{ ms, cause: failure.message }]);
  const second = new EdgarClient({ contact, gate, url: server.url });
  await expect(second.tickerList(signal)).rejects.toThrow(OutageError);
  expect(server.requests).toHaveLength(1);
});

test('server errors cost tries while one filing has them, and none once every page has', async () => {
  const { server, client } = await edgar();
  const fates = async (count) => {
    const errors = [];
    while (errors.length < count) errors.push((await failureOf(client.submission(filing, signal))).name);
    return errors;
  };
  server.behave = ({ path }) => (path.includes(filing.accession) ? { status: 500 } : undefined);
  expect(await fates(5)).toEqual(Array(5).fill('Error'));
  await client.submission(other, signal);
  server.behave = () => ({ status: 503 });
  expect(await fates(4)).toEqual(['Error', 'Error', 'OutageError', 'OutageError']);
});

test('a server that cannot be reached is an outage', async () => {
  const { server, client } = await edgar({ behave: (_, response) => void response.destroy() });
  const failure = await failureOf(client.submission(filing, signal));
  expect(failure).toBeInstanceOf(OutageError);
  expect(failure.message).toContain(`cannot reach EDGAR at ${server.url}`);
});

test('a stop ends a request that is waiting for its reply', async () => {
  const stop = new AbortController();
  const { client } = await edgar({ behave: () => new Promise(() => stop.abort(new Error('stopped'))) });
  await expect(client.submission(filing, stop.signal)).rejects.toThrow('stopped');
});

test('what is no accession number never reaches an address', async () => {
  const { server, client } = await edgar();
  await expect(client.submission({ cik: 1, accession: '../x' }, signal)).rejects.toThrow(InputError);
  expect(server.requests).toEqual([]);
});

test('the list of tickers is kept for a short while', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { server, client } = await edgar({ firms: [{ cik: 1, ticker: 'OLD' }] });
  await client.tickerList(signal);
  server.firms = [{ cik: 1, ticker: 'NEW' }];
  expect(await client.tickerList(signal)).toEqual([{ cik: 1, ticker: 'OLD' }]);
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(await client.tickerList(signal)).toEqual([{ cik: 1, ticker: 'NEW' }]);
});
