import { InputError } from '../../core/errors.ts';
import { extensionOf } from './file-content.ts';

/** Each with how its first bytes look in hexadecimal, since people rename files. */
const UNREAD = [
  {
    signature: /^d0cf11e0/,
    cause: 'it is an old or password-protected Office file; save it as xlsx or CSV',
  },
  {
    extension: 'dta',
    // `<stata_dta>`; or, before Stata 13, a version, a byte order and a file type.
    signature: /^(?:3c73746174615f6474613e|(?:6[6-9a-f]|7[0-3])0[12]0100)/,
    cause:
      'it is a Stata file, which is not read; in Stata, give its dates a %td or %tc format and run: export delimited using FILE.csv',
  },
  {
    extension: 'sas7bdat',
    signature: /^0{24}c2ea8160/,
    cause: 'it is a SAS file, which is not read; in SAS, save it with proc export and dbms=csv',
  },
];

/** Names a kind of table that is not read, which would otherwise pass for text in a wrong encoding. */
export function refuseUnreadFormat(path: string, head: Buffer): void {
  const [start, own] = [head.toString('hex', 0, 16), extensionOf(path)];
  const format = UNREAD.find(({ signature, extension }) => extension === own || signature.test(start));
  if (format) throw new InputError(format.cause);
}
