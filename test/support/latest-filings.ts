import { formatNewYork, fromEdgarTime } from '../../core/market/time.ts';

export const FEED_PATH = '/cgi-bin/browse-edgar';

/** One for each filer. The filing is as in `edgar-server.ts`, with its defaults. */
export function entriesOf({ accession, filers, form, items, acceptedAt, filedOn }) {
  const listed = items.map((item) => `&lt;br&gt;Item ${item}: Its title\n`).join('');
  return filers.map(
    ({ cik, name }) => `<entry>
<title>${form} - ${name} (${String(cik).padStart(10, '0')}) (Filer)</title>
<summary type="html">
 &lt;b&gt;Filed:&lt;/b&gt; ${filedOn} &lt;b&gt;AccNo:&lt;/b&gt; ${accession} &lt;b&gt;Size:&lt;/b&gt; 25 KB
${listed}</summary>
<updated>${formatNewYork(fromEdgarTime(acceptedAt))}</updated>
<category scheme="https://www.sec.gov/" label="form type" term="${form}"/>
<id>urn:tag:sec.gov,2008:accession-number=${accession}</id>
</entry>\n`,
  );
}

export function feedOf(entries) {
  const head = '<?xml version="1.0" encoding="ISO-8859-1" ?>\n<feed xmlns="http://www.w3.org/2005/Atom">';
  return Buffer.from(`${head}\n<title>Latest Filings</title>\n${entries.join('')}</feed>\n`, 'latin1');
}

/** As EDGAR serves it: by acceptance time, with `type` as a prefix, and a 503 past its end. */
export function feedPage(filings, { type = '', start, count }) {
  if (Number(start) > 5000) return { status: 503, body: 'Service Unavailable' };
  const entries = filings
    .filter(({ form, inFeed = true }) => inFeed && form.startsWith(type))
    .sort((a, b) => b.acceptedAt.localeCompare(a.acceptedAt))
    .flatMap((filing) => filing.filers.map((filer) => ({ ...filing, filers: [filer] })));
  return { body: feedOf(entries.slice(Number(start), Number(start) + Number(count)).flatMap(entriesOf)) };
}
