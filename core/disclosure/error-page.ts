import { InputError } from '../errors.ts';

const HEAD_LENGTH = 16_000;
const TITLE = /<(?:title|h1|code)\b[^<>]{0,200}>([^<]{1,200})</gi;
const SITE_NAME = /^(?:(?:SEC\.gov(?: \|)?|U\.S\. Securities and Exchange Commission) ){0,2}/i;
/** No disclosure begins with these. */
const SEC_NOTICE =
  /^(?:request rate threshold exceeded|your request originates from an undeclared automated tool|file not found error alert|this page is temporarily unavailable)/i;
/** A headline may begin with these, so they must stand alone. */
const STATUS =
  /^(?:(?:error )?[45]\d\d\W{0,3})?(?:access ?denied|forbidden|(?:oops! )?(?:page |file )?not found|(?:file|service)(?: temporarily)? unavailable|too many requests|bad gateway|gateway time-?out|internal server error|NoSuchKey)\W{0,2}$/i;
/** EDGAR's links often lead to a page that only frames or lists the document. */
const FRAME = /^(?:(?:EDGAR )?(?:inline )?XBRL viewer$|EDGAR filing documents for \d)/i;

/** A downloader that ignores the status saves whatever the server answered under the filing's name. */
export function refuseErrorPage(body: string): void {
  const head = body.slice(0, HEAD_LENGTH).trimStart();
  const titles = head.startsWith('<')
    ? [...head.matchAll(TITLE)].map(([, title = '']) => title)
    : [head.slice(0, 200), ...head.split(/[\r\n]/, 1)];
  for (const written of titles) {
    const title = written.replace(/\s+/g, ' ').trim().replace(SITE_NAME, '');
    const [error] = SEC_NOTICE.exec(title) ?? STATUS.exec(title) ?? [];
    if (error) {
      throw new InputError(
        `This is a server's error page ("${error}"), not a disclosure; download it again.`,
      );
    }
    if (FRAME.test(title)) {
      throw new InputError(
        "This is EDGAR's viewer or index, not a disclosure; save the document that it shows.",
      );
    }
  }
}
