import { Router } from 'express';
import { z } from 'zod';
import { recordOf } from '../../../core/collections.ts';
import {
  closingTime,
  isInCalendar,
  nextTradingDay,
  previousTradingDay,
} from '../../../core/market/calendar.ts';
import { answerOf } from '../../../core/panel/roster.ts';
import { agentName } from '../../../core/report/names.ts';
import { count, counted, figure } from '../../../core/report/numbers.ts';
import { notice, tableOf, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { NO_TRADE_REASONS, type Side } from '../../../core/trading/positions.ts';
import type { Queries } from '../../../db/database.ts';
import { listRounds, type RoundStatus } from '../../../db/live/rounds.ts';
import { currentTradingDay, loadTradingDay, type TradingDay } from '../../operations/results/trading-day.ts';
import { disclosurePath, firmPath, pathWith } from '../paths.ts';
import { DayParameter } from '../route.ts';
import { sendPage } from './frame.ts';
import {
  answerChip,
  choiceForm,
  emptyState,
  field,
  linkButton,
  liveRegion,
  problem,
  signedReturn,
  subheading,
} from './parts.ts';
import { LIVE } from './prediction-search.ts';
import { queryOf } from './request-values.ts';
import { formAndItems, predictionCell } from './row-cells.ts';
import { stateChip } from './run-parts.ts';

const LISTED_SIGNALS = 100;

const POSITIONS =
  "A firm is long above the threshold, short below it, and not traded in the dead band around it. The return is the stock's, whichever side was taken.";
const SIGNALS =
  "A signal is one disclosure's prediction. It is always up or down, even where it is too weak for a position.";

const SIDES: Record<Side, { name: string; hue: string }> = {
  long: { name: 'long', hue: 'positive' },
  short: { name: 'short', hue: 'negative' },
  no_trade: { name: 'no trade', hue: '' },
};
const SIDE_ORDER = Object.keys(SIDES) as Side[];

const Query = z.object({
  date: DayParameter.refine(isInCalendar, 'must lie in the trading calendar, 1993 to 2099').optional(),
});

export function todayPage(db: Queries): Router {
  return Router().get('/today', async (request, response) => {
    const current = currentTradingDay(Date.now());
    const { date: asked = current } = queryOf(request, Query);
    const date = closingTime(asked) ? asked : (nextTradingDay(asked) ?? asked);
    const [day, [round]] = await Promise.all([loadTradingDay(db, date, LISTED_SIGNALS), listRounds(db, 1)]);
    const isOpen = date >= current;
    const step = (to: string | null, text: string): Content =>
      to !== null && linkButton(pathWith('/today', { date: to }), text);
    const input = html`<input id="date" name="date" type="date" value="${date}">`;
    sendPage(response, {
      title: `Trading day ${date}`,
      section: 'Today',
      heading: html`Trading day <time>${date}</time>`,
      lead: "Each position is taken at this day's open, and closed at its close.",
      actions: [
        step(previousTradingDay(date), 'Day before'),
        step(nextTradingDay(date), 'Day after'),
        choiceForm('/today', field('date', 'Day', input)),
      ],
      body: liveRegion(
        'day',
        [(isOpen || !round) && latestRound(round), positions(day), signals(day)],
        isOpen,
      ),
    });
  });
}

/** A day that is empty because the feed failed must not pass for a quiet one. */
function latestRound(round: RoundStatus | undefined): Markup {
  if (!round)
    return notice(
      html`No round has run. Signals and positions come from <code>tribunal scheduler</code>, which looks for new filings.`,
    );
  const { name, status, cause, started_at } = round;
  return html`<p class="note">The latest <a href="/backfills#rounds">search for new filings</a> was ${name}, on ${timeTag(started_at)}. ${stateChip(status)}</p>
${cause !== null && problem(cause)}`;
}

function positions({ positions: held }: TradingDay): Content {
  const bySide = recordOf(SIDE_ORDER, (wanted) => held.filter(({ side }) => side === wanted));
  const rows = Object.values(bySide)
    .flat()
    .map(({ ticker, side, reason, cells, runName, position, return: value, updatedAt }) => {
      const { probability, threshold, id, disclosures } = cells;
      return [
        firmLink(ticker),
        html`<span class="chip ${SIDES[side].hue}">${SIDES[side].name}</span><small>${reason && NO_TRADE_REASONS[reason]}</small>`,
        typeof probability === 'number'
          ? html`${figure(probability)}<small>threshold ${figure(threshold as number)}</small>`
          : html`<span class="faint">none</span>`,
        html`<a href="${disclosurePath({ run: runName, position })}"><bdi>${String(id)}</bdi></a><small>${Number(disclosures) > 1 && `one of ${disclosures} that day`}</small>`,
        timeTag(updatedAt),
        value === null ? html`<span class="faint">none yet</span>` : signedReturn(value, false),
      ];
    });
  const tally = SIDE_ORDER.map((side) => `${count(bySide[side].length)} ${SIDES[side].name}`).join(' · ');
  const head = ['Firm', 'Position', '#Probability of a rise', 'Disclosure', 'Updated', "#Stock's return"];
  return [
    subheading('Positions', POSITIONS, html`<span class="faint">${tally}</span>`),
    rows.length > 0 ? tableOf('Positions', head, rows) : emptyState('There is no position for this day.'),
  ];
}

function signals({ signals: sent, signalled, unsignalled }: TradingDay): Content {
  const rows = sent.map((row) => [
    html`${row.ticker === null ? 'No ticker' : firmLink(row.ticker)}${formAndItems(row)}`,
    html`<a href="${disclosurePath(row)}">${timeTag(row.releasedAt, row.flags)}</a>`,
    predictionCell(row),
    row.roster.map((panelist) => {
      const answer = answerOf(row, panelist.agent);
      return answer
        ? html`<span class="view"><small>${agentName(panelist.agent)}</small>${answerChip(panelist, answer)}</span>`
        : null;
    }),
    timeTag(row.signalledAt),
  ]);
  const extent =
    signalled > sent.length
      ? `the latest ${count(sent.length)} of ${count(signalled)}`
      : counted(signalled, 'signal');
  return [
    subheading(
      'Signals',
      SIGNALS,
      html`<span class="faint">${extent} · <a href="${pathWith('/', { run: LIVE })}">all live predictions</a></span>`,
    ),
    unsignalled > 0 &&
      notice(`There is no signal for ${counted(unsignalled, 'disclosure')} found for this day.`),
    rows.length > 0
      ? tableOf('Signals', ['Firm', 'Released', 'Prediction', 'Agents', 'Signalled'], rows)
      : emptyState('Nothing has been signalled for this day.'),
  ];
}

function firmLink(ticker: string): Markup {
  return html`<a href="${pathWith(firmPath(ticker), { run: LIVE })}"><b><bdi>${ticker}</bdi></b></a>`;
}
