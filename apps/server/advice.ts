/** For a fix that names a flag or a command of the user's own: what a caller of the server can do instead. */
const CALLERS_FIXES: [mentioned: string, fix: string][] = [
  ['--date-order', 'write dates like 2024-05-02'],
  [
    '--decimal',
    'write numbers with a decimal point and no thousands separator, and separate cells by commas',
  ],
  ['--encoding', 'save it as UTF-8'],
  ['--released-at', 'give one in a released_at column, which for a plain file goes in a manifest.csv'],
  ['if it is UTC', 'if it is UTC, call the column released_at'],
  ['--column', 'give the column that name'],
  ['give the folder that holds it', 'upload that file too, and name it without its folder'],
  ['--prices', 'for a desk, start the server with --price-provider tiingo'],
  ['give --input-price', 'start the server with --input-price and --output-price'],
  ['leave out --batch', 'submit it without batches'],
  ['--edgar-contact "', 'start the server with --edgar-contact "NAME EMAIL"'],
  ['--llm-url or', 'start `tribunal worker agent`, or start the server with --llm-url'],
  ['`tribunal status', 'see the list of runs'],
  ['`tribunal aggregators', 'see the list of versions'],
];

/** Messages are worded for the command line, as "cause; fix". */
export function forCallers(message: string): string {
  const [, cause, fix = '', stop] = /^(.*); ([^;]*?)(\.?)$/s.exec(message) ?? [];
  const own = CALLERS_FIXES.find(([mentioned]) => fix.includes(mentioned));
  return own ? `${cause}; ${own[1]}${stop}` : message;
}
