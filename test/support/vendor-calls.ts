// One invented call, as each vendor lays it out.
const [BAR, RULE, DOTS] = ['='.repeat(80), '-'.repeat(80), '.'.repeat(250)];

const STREET_EVENTS_BODY = `${BAR}
Corporate Participants
${BAR}

 * Pim Quillon
   Zorvane Kites - CEO

${BAR}
Presentation
${RULE}
Operator    [1]
${RULE}
Please go ahead.

${RULE}
Pim Quillon, Jr.,  Zorvane Kites - CEO    [2]
${RULE}
Kite sales fell by a fifth.
String & tails held up.

${BAR}
Questions and Answers
${RULE}
Osk Fennimarsh,  Nowhere Bank - Analyst    [1]
${RULE}
Why?
`;

export const STREET_EVENTS_TEXT = `Thomson Reuters StreetEvents Event Transcript
Q1 2024 Zorvane Kites Earnings Call
MAY 02, 2024 / 12:30PM GMT

${STREET_EVENTS_BODY}
${RULE}
Definitions
${RULE}
Legal words follow.
`;

export const STREET_EVENTS_XML = `<?xml version="1.0" encoding="UTF-8" ?>
<Event Id="1" lastUpdate="Friday, May 3, 2024 at 4:07:08pm GMT">
<EventStory Id="1.F" storyType="transcript"><Body><![CDATA[${STREET_EVENTS_BODY}]]></Body></EventStory>
<companyTicker>ZZQA.OQ</companyTicker><startDate>2-May-24 12:30pm GMT</startDate>
</Event>`;

export const FACTSET_XML = `<?xml version="1.0"?>
<transcript id="1"><meta><title>Q1 2024 Earnings Call</title><date>2024-05-02</date>
<companies><company>ZZQA-US</company></companies>
<participants><participant id="0" type="operator"/>
<participant id="1" type="corprep" affiliation="Zorvane Kites" title="CEO">Pim Quillon</participant>
<participant id="2" type="analyst" affiliation="Nowhere Bank">Osk Fennimarsh</participant></participants></meta>
<body><section name="MANAGEMENT DISCUSSION SECTION"><speaker id="0"><plist><p>Please go ahead.</p></plist></speaker>
<speaker id="1"><plist><p>Kite sales fell
by a fifth.</p><p>String &amp; tails held up.</p></plist></speaker></section>
<section name="Q&amp;A"><speaker id="2" type="q"><plist><p>Why?</p></plist></speaker></section></body></transcript>`;

const FACTSET_MARGIN = (page) => `Zorvane Kites (ZZQA)
Q1 2024 Earnings Call
Corrected Transcript
02-May-2024
1-877-FACTSET www.callstreet.com
${page}
Copyright © 2001-2024 FactSet CallStreet, LLC`;

export const FACTSET_TEXT = `Corrected Transcript
1-877-FACTSET www.callstreet.com
Total Pages: 3
02-May-2024
${FACTSET_MARGIN(2)}
${DOTS}
MANAGEMENT DISCUSSION SECTION
Operator: Please go ahead.
${DOTS}
Pim Quillon
CEO, Zorvane Kites
Kite sales fell
${FACTSET_MARGIN(3)}
by a fifth.
String & tails held up.
${DOTS}
QUESTION AND ANSWER SECTION
Osk Fennimarsh
Analyst, Nowhere Bank Q
Why?
Disclaimer
Legal words follow.`;

export const SEEKING_ALPHA = `Zorvane Kites, Inc. (NYSE:ZZQA) Q1 2024 Earnings Conference Call May 2, 2024 8:30 AM ET
Company Participants
Pim Quillon - CEO
Operator
Good day. Our next Earnings Call August 1, 2024 is open to all.
Pim Quillon
Kite sales fell by a fifth.`;

export const MOTLEY_FOOL = `<html><body><ul><li>Top stocks</li></ul><p>Image source: The Motley Fool.</p>
<p><b>Zorvane Kites</b> (ZZQA -9.12%)<br>Q1 2024 Earnings Call<br>May 02, 2024, <em>8:30 a.m. ET</em></p>
<h2>Contents:</h2><ul><li>Prepared Remarks</li><li>Questions and Answers</li><li>Call Participants</li></ul>
<h2>Prepared Remarks:</h2><p><strong>Operator</strong></p><p>Good day.</p>
<p><strong>Pim Quillon</strong> -- <em>CEO</em></p><p>Kite sales fell by a fifth.</p>
<p>10 stocks we like better than Zorvane Kites</p><p>Buy them all.</p><p>*Stock Advisor returns as of May 1</p>
<p>String held up.</p><p>More ZZQA analysis</p><p>Why the stock fell today</p></body></html>`;

export const MOTLEY_FOOL_WITH_SUMMARY = `Zorvane Kites (ZZQA) Q1 2024 Earnings Call Transcript
Join today
Image source: The Motley Fool.
DATE
Thursday, May 2, 2024 at 8:30 a.m. ET
TAKEAWAYS
An editor finds the quarter poor.
Full Conference Call Transcript
Operator: Good day.
Pim Quillon: Kite sales fell by a fifth.`;
