import { itemOf } from './cover.ts';
import type { Passage } from './passages.ts';

/**
 * What a part of a quarterly or annual report is to a reader who wants its news. `events` has news now and then,
 * `background` changes little from one report to the next, and `legal` is what the form obliges a firm to recite.
 */
export type ReportPart = 'discussion' | 'events' | 'background' | 'legal';

const DISCUSSION =
  /^(?:item ?\w{1,3}\W{1,4})?(?:(?:combined )?management['’]?s?['’]? (?:discussion|narrative)|operating and financial review|financial review)/i;
const EVENTS =
  /legal proceedings|defaults upon|^item \w{1,3}\W{1,4}other information|disagreements with|unresolved staff/i;
const BACKGROUND =
  /business|properties|financial (?:statements|data)|market for|unregistered sales|market risk/i;
/** These end the discussion where no item's heading does, as in an annual report to holders. */
const STATEMENTS =
  /^(?:notes to .{0,50}financial statements|report of independent|independent auditor|consolidated balance sheets?$)/i;
/** Within the discussion, these recite policy. */
export const POLICY_HEADING =
  /critical accounting|accounting (?:pronouncements|standards|policies)|factors that (?:may|could) affect|^risk factors/i;

/** The part that each heading opens. Empty unless the text is a quarterly or annual report. */
export function reportParts(passages: Passage[]): Map<Passage, ReportPart> {
  const parts = new Map<Passage, ReportPart>();
  let isReport = false;
  for (const passage of passages) {
    const { kind, text, start, lineStart } = passage;
    if (start !== lineStart || text.length > 200) continue;
    const item = kind === 'sentence' && !/^item ?\w{1,3}[.:]/i.test(text) ? undefined : itemOf(text);
    if (item && !item.includes('.')) {
      isReport ||= DISCUSSION.test(text);
      parts.set(passage, partOfItem(text));
    } else if (kind !== 'heading') continue;
    else if (DISCUSSION.test(text) || /^Exhibit (?:13|99)\S{0,8}$/.test(text))
      parts.set(passage, 'discussion');
    else if (STATEMENTS.test(text)) parts.set(passage, 'background');
  }
  return isReport ? parts : new Map();
}

function partOfItem(heading: string): ReportPart {
  if (DISCUSSION.test(heading)) return 'discussion';
  if (EVENTS.test(heading)) return 'events';
  return BACKGROUND.test(heading) ? 'background' : 'legal';
}
