import { DomUtils, Parser, parseDocument } from 'htmlparser2';
import { InputError } from '../../errors.ts';
import { tidy } from '../characters.ts';
import { ruledCallLines } from './ruled.ts';
import { type Turn, turnLines } from './turns.ts';

/** A call's text, and the ticker and time that its file gives. */
export interface XmlCall {
  lines: string[];
  ticker: string | null;
  time: string | null;
}

type Element = ReturnType<typeof DomUtils.getElementsByTagName>[number];

const XML = { xmlMode: true, lowerCaseTags: true };
const CALLS = ['event', 'transcript'];
const ROOT = /^\s*(?:<[?!][^>]*>\s*)*<(?:Event\b[\s\S]*<EventStory|transcript[\s\S]*<meta)\b/i;
/** Reuters' code for a listing in the United States, such as `ZZQA.OQ`, or `ZZQb.N` for a class of shares. */
const US_LISTING = /^([A-Z]+)([a-z])?\.(?:OQ?|N|K)(?:\^\w+)?$/;
/** Real files are seven elements deep, and the library's search for text recurses. */
const DEEPEST = 16;

export function isCallXml(text: string): boolean {
  return ROOT.test(text.slice(0, 4000));
}

/** StreetEvents' or FactSet's XML of a call; null for any other text. */
export function readCallXml(text: string): XmlCall | null {
  if (!isCallXml(text)) return null;
  if (!/<\/(?:Event|transcript\w*)>\s*$/i.test(text.slice(-200))) {
    throw new InputError('The XML of the call stops before its end; download or export it again.');
  }
  checkShape(text);
  const { children } = parseDocument(text, XML);
  const [root] = DomUtils.findAll(({ name }) => CALLS.includes(name), children);
  if (!root) return null;
  return root.name === 'event' ? streetEventsCall(root) : callStreetCall(root);
}

function checkShape(xml: string): void {
  let [depth, calls] = [0, 0];
  const onopentagname = (name: string): void => {
    if (++depth > DEEPEST) throw new InputError(`The XML is over ${DEEPEST} elements deep, unlike a call's.`);
    if (CALLS.includes(name) && ++calls > 1) {
      throw new InputError('The XML holds more than one call; give one call to a file or row.');
    }
  };
  new Parser({ onopentagname, onclosetag: () => depth-- }, XML).end(xml);
}

function streetEventsCall(event: Element): XmlCall {
  const body = textIn(event, 'body') ?? '';
  const ticker = textIn(event, 'companyticker')?.replace(US_LISTING, (_, stem, kind) =>
    kind ? `${stem}.${kind}` : stem,
  );
  return {
    lines: ruledCallLines(body) ?? body.split('\n').map(tidy),
    ticker: ticker?.toUpperCase() ?? null,
    time: textIn(event, 'startdate'),
  };
}

function callStreetCall(transcript: Element): XmlCall {
  const people = new Map(all(transcript, 'participant').map((person) => [person.attribs.id, person]));
  const turns = all(transcript, 'section').flatMap((section) =>
    all(section, 'speaker').map((turn): Turn => {
      const person = people.get(turn.attribs.id);
      const { title, type, affiliation } = person?.attribs ?? {};
      const name = person && tidy(DomUtils.textContent(person));
      return {
        speaker: name || (type === 'operator' ? 'Operator' : 'Unidentified Speaker'),
        role: title || (type === 'analyst' ? 'Analyst' : null),
        firm: affiliation,
        part: section.attribs.name,
        speech: all(turn, 'p')
          .map((paragraph) => tidy(DomUtils.textContent(paragraph)))
          .join('\n'),
      };
    }),
  );
  const title = tidy(textIn(transcript, 'title') ?? '');
  return {
    lines: [title, ...turnLines(turns)],
    ticker:
      all(transcript, 'company').map(
        (it) => /^\s*([A-Z.]{1,6})-US\s*$/.exec(DomUtils.textContent(it))?.[1],
      )[0] ?? null,
    time: textIn(transcript, 'date'),
  };
}

function all(parent: Element, name: string): Element[] {
  return DomUtils.findAll((element) => element.name === name, parent.children);
}

function textIn(parent: Element, name: string): string | null {
  return DomUtils.textContent(all(parent, name).slice(0, 1)).trim() || null;
}
