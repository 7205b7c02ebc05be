/** For a fix that names a flag or a command of the user's own: what a caller of the server can do instead. */
const CALLERS_FIXES: [mentioned: string, fix: string][] = [
  [
    'a --manifest or --released-at',
    'give one in a released_at column, in a manifest.csv beside plain files, or with --released-at',
  ],
  ['give the folder that holds it', 'upload that file too, and name it without its folder'],
  ['--price-provider tiingo or', 'for a desk, start the server with --price-provider tiingo'],
  ['give --input-price', 'start the server with --input-price and --output-price'],
  ['leave out --batch', 'submit it without batches'],
  ['with --edgar-contact', 'start the server with --edgar-contact "NAME EMAIL", and a real email address'],
  ['--llm-url or', 'start `tribunal worker agent`, or start the server with --llm-url'],
  ['`tribunal status', 'see the list of runs'],
  ['`tribunal aggregators', 'see the list of versions'],
];

/** These are fields of the form and of the API. A command in backticks is passed over. */
const FIELD_FLAGS =
  /`[^`]*`|(?<![\w"-])--(date-order|decimal|encoding|time-zone|column|released-at|ticker|price-column|benchmark|windows|abnormal|factors)(?![\w-])/g;

/** The label of the field for a flag such as `date-order`, or a key such as `date_order`. */
export function fieldLabelOf(name: string): string {
  return name.replace(/[_-]/g, ' ').replace(/^./, (first) => first.toUpperCase());
}

/** Messages are worded for the command line, as "cause; fix". */
export function forCallers(message: string): string {
  const [, cause, fix = '', stop] = /^(.*); ([^;]*?)(\.?)$/s.exec(message) ?? [];
  const own = CALLERS_FIXES.find(([mentioned]) => fix.includes(mentioned));
  return (own ? `${cause}; ${own[1]}${stop}` : message).replace(FIELD_FLAGS, (command, flag) =>
    flag ? `“${fieldLabelOf(flag)}”` : command,
  );
}
