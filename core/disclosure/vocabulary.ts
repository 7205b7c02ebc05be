/** The wording by which a budget tells news from boilerplate. No pattern has an unbounded gap, so all run in linear time. */

function anyOf(...phrases: string[]): RegExp {
  return new RegExp(`\\b(?:${phrases.join('|')})`, 'i');
}

export const FIGURE =
  /[$€£¥] ?[\d(.]|\d\)? ?(?:%|percent|[mb]illion|basis points|bps|cents)|(?:single|double)[- ]digit/i;

export const METRIC = anyOf(
  'revenue|sales|earnings(?! call| release| conference)|income|profit|loss|margin|EPS\\b|per (?:diluted )?share|EBITDA|FFO',
  'cash flow|expenses|volume|bookings|orders|backlog|demand|dividend|repurchase|capex|capital expenditures',
);
export const HEADLINE_METRIC = anyOf(
  'revenues?\\b|(?:net|total|comparable) sales|net (?:income|loss|earnings)|operating (?:income|profit|loss|margin)',
  '(?:income|earnings|loss) from operations|gross margin|EPS\\b|per (?:diluted |common )?share|adjusted EBITDA',
);

export const FUTURE = anyOf(
  'expects?\\b|expecting|(?:is|are|now|still) (?:expected|projected|estimated|forecast)|expected to|anticipates?\\b',
  'guidance|guiding|outlook|forecast|we (?:now )?(?:project|estimate|target)|targeting|on track to|looking ahead',
);
export const GUIDANCE_CHANGE =
  /\b(?:rais|lower|cut|reduc|increas|narrow|revis|updat|withdr[ae]w|suspend|(?:re)?affirm|reiterat|maintain)[^.]{0,70}\b(?:guidance|outlook|forecast|targets)\b|\b(?:guidance|outlook|forecast)\b[^.]{0,40}\b(?:raised|lowered|cut|reduced|withdrawn|suspended|reaffirmed|unchanged)/i;

export const GRAVE_RISK = anyOf(
  'going concern|default(?:ed)? (?:on|under)|in default|to default|bankrupt|chapter 11|covenant (?:breach|violation|waiver)',
  'breach|forbearance|restate|material weakness|delist|subpoena|investigation|indict|fraud|lawsuit|litigation|class action',
  'antitrust|fined?\\b(?!-)|penalt|verdict|injunction|warning letter|complete response letter|clinical hold|(?:product|voluntary) recall',
  'recalled|cyber ?(?:attack|security incident)|ransomware|downgrad|resign|dismissed|step(?:ping|s)? down',
);
export const RISK = anyOf(
  'headwind|uncertain|pressure|weak|softness|softer|slowdown|slowing|downturn|recession|disrupt(?:ion|ed)|shortage|constrain',
  'tariff|sanction|impairment|write-?(?:down|off)|restructuring|layoff|workforce reduction|severance|delay|challeng|adverse|shortfall|outage|volatil',
  'regulatory (?:action|matter|issue|scrutiny|proceeding)|legal (?:matter|charge|accrual|proceeding)|liquidity|pandemic|deteriorat',
);
/** Marks a risk as one that a lawyer imagined, not one that has come about. */
export const HYPOTHETICAL =
  /\b(?:may|might|could|any|risks|factors|ability to|such as|potential)\b|;[^;]{0,300};/;

export const BOILERPLATE = anyOf(
  // Safe harbour and securities law
  'forward[- ]looking|safe harbou?r|litigation reform act|differ materially|risks and uncertainties|risk factors|undue reliance',
  'no (?:obligation|duty) to|not (?:undertake|assume) any|deemed (?:to be )?.?filed|incorporated (?:herein |into [^.]{0,60})?by reference',
  'qualified in its entirety|offer to sell|(?:filings|reports|filed) with the (?:SEC|securities)|regulation (?:FD|G|S-K)\\b',
  '(?:attached|furnished|filed|included)[^.]{0,50} as exhibits? |copy of the[^.]{0,30} release|issu(?:ed|ing) an? (?:press|news|earnings) release',
  // Explanations of measures
  'non-GAAP (?:financial )?(?:measure|information|metric)|reconciliations? (?:of|to|between|is|are|from)|substitute for|in isolation',
  'most (?:directly )?comparable|useful (?:information )?(?:to|for) investors|unreasonable effort|due to rounding|not meaningful',
  // Calls, contacts and notices
  'conference call|earnings call|webcast|replay|dial(?:-in|ing)|passcode|listen-only|operator instructions|being recorded',
  '(?:turn|hand)[^.]{0,25} over to|next question|first question|your line is|go ahead|for joining|question-and-answer',
  'investor relations|media (?:contact|relations)|for (?:more|additional|further) information|www\\.|https?:|\\w@\\w|our website',
  'immediate release|(?:release|presentation) (?:includes|contains)|trademarks?\\b|all rights reserved|\\d{3}\\)?[ .-]\\d{3}[.-]\\d{4}',
);

export const SAFE_HARBOUR = /forward[- ]looking statements/i;
export const LEGAL_HEADING = anyOf(
  'forward[- ]looking|safe harbou?r|cautionary|disclosure notice|disclaimer|where to find|no offer|participants in the',
  'non-GAAP (?:financial |and other )?(?:measure|information|disclosure)|use of non-GAAP|glossary|definitions|key terms',
);
export const NOTICE_HEADING =
  /^about\b|\b(?:conference call|earnings call|webcast|contacts?|trademarks|investor relations)\b|^(?:additional|other) information:?$/i;
export const STATEMENT_HEADING = anyOf(
  'statements? of (?:consolidated )?(?:operations|income|earnings|cash|comprehensive|financial|changes|(?:stock|share)holders)',
  'balance sheets?(?! and| highlights)|income statements|cash flows? statements|reconciliation|supplemental (?:financial|schedule|data)',
);
export const OUTLOOK_HEADING = anyOf('outlook|guidance|forecast|targets\\b|expectations|looking ahead');
export const PERIOD_HEADING =
  /^(?:for )?(?:the )?(?:full[- ]year|fiscal|FY|Q[1-4]|[1-4]Q|(?:first|second|third|fourth)[- ]quarter|20\d\d)/i;
export const RESULTS_HEADING = anyOf('results|highlights|review|summary|performance');
