import { meansNoValue } from '../../core/cell-numbers.ts';
import { type Turn, turnLines } from '../../core/disclosure/calls/turns.ts';
import type { OwnColumns, Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { attempt } from '../tables/read-table.ts';
import { textIn } from './cell-text.ts';
import type { DisclosureColumn, DisclosureRow } from './disclosure-headers.ts';
import { ownColumnsIn, sharedColumns } from './own-columns.ts';

/** Characters of turns held at once. Calls that do not fit wait for another pass over the file. */
const MOST_HELD = 50_000_000;
const OVERHEAD_PER_TURN = 200;

/** The rows of one call. `row` is the last of them, and `origin` is the first's. */
export interface GatheredCall {
  origin: string;
  row: DisclosureRow;
  rows: number;
  /** Null unless all its rows have the same. */
  id: string | null;
  /** The vendor's id for the call; empty if there is none. */
  call: string;
  columns: OwnColumns | undefined;
  text(): string;
}

interface Extent {
  version: string;
  rows: number;
  size: number;
  call: string;
}

type NumberedTurn = Turn & { number: string };

interface Held {
  origin: string;
  ids: Set<string>;
  columns: OwnColumns | undefined;
  turns: (NumberedTurn | Problem)[];
}

/** Whether the row holds one speaker's turn, and not a whole text. */
export function isTurn(row: DisclosureRow): boolean {
  return row.has('speaker') || [row.header('text'), row.header('turn')].some((it) => /^component/i.test(it));
}

/** Puts calls together from rows in any order. A first pass counts each call's rows, so a later one knows when it has all. */
export class TurnRows {
  private readonly waiting = new Map<string, Extent>();
  /** For each security and time, the key of the call that has an id there; null if several have. */
  private readonly identified = new Map<string, string | null>();
  /** The same, for the rows without an id that have joined that call. */
  private readonly joined = new Map<string, string>();
  private readonly partlyVersioned = new Set<string>();

  /** Of several versions of a call, the one with the highest id is the latest. */
  count(row: DisclosureRow): void {
    const [key, version] = [callKeyOf(row), codeOf(row, 'version')];
    const [call, place] = [codeOf(row, 'call'), callKeyOf(row, '')];
    if (call)
      this.identified.set(
        place,
        this.identified.has(place) && this.identified.get(place) !== key ? null : key,
      );
    const known = this.waiting.get(key);
    if (known && !known.version !== !version) this.partlyVersioned.add(key);
    const isLater = !known || (version !== known.version && compareNumbers(version, known.version) > 0);
    const extent = isLater ? structuredClone({ version, rows: 0, size: 0, call }) : known;
    if (extent.version !== version) return;
    extent.rows++;
    extent.size += cellOf(row, 'text').length + OVERHEAD_PER_TURN;
    this.waiting.set(key, extent);
  }

  async *calls(
    read: () => AsyncIterable<DisclosureRow | Problem>,
    mostHeld = MOST_HELD,
  ): AsyncGenerator<GatheredCall | Problem> {
    this.joinStrays();
    while (this.waiting.size > 0) {
      const before = this.waiting.size;
      yield* this.pass(read(), mostHeld);
      if (this.waiting.size === before) throw new InputError('it changed while it was read; try again');
    }
  }

  /** Turns whose id is blank belong to the one call of their security, time and version. */
  private joinStrays(): void {
    for (const [place, key] of this.identified) {
      const [stray, call] = [this.waiting.get(place), key && this.waiting.get(key)];
      if (!key || !stray || !call || stray.version !== call.version) continue;
      call.rows += stray.rows;
      call.size += stray.size;
      this.waiting.delete(place);
      this.joined.set(place, key);
    }
  }

  private async *pass(
    rows: AsyncIterable<DisclosureRow | Problem>,
    room: number,
  ): AsyncGenerator<GatheredCall | Problem> {
    const begun = new Map<Extent, Held | null>();
    let size = 0;
    for await (const row of rows) {
      if ('problem' in row || !isTurn(row)) continue;
      const own = callKeyOf(row);
      const key = this.joined.get(own) ?? own;
      const extent = this.waiting.get(key);
      if (extent?.version !== codeOf(row, 'version')) continue;
      if (!begun.has(extent)) {
        const fits = size === 0 || size + extent.size <= room;
        begun.set(
          extent,
          fits ? { origin: row.origin, ids: new Set(), columns: ownColumnsIn(row), turns: [] } : null,
        );
        if (fits) size += extent.size;
      }
      const held = begun.get(extent);
      if (!held) continue;
      // A copy, since a slice would keep alive the whole chunk of the file that it was cut from.
      held.turns.push(structuredClone(attempt(row, () => turnIn(row))));
      if (row.has('id')) held.ids.add(structuredClone(cellOf(row, 'id')));
      held.columns &&= sharedColumns(held.columns, ownColumnsIn(row));
      if (held.turns.length < extent.rows) continue;
      this.waiting.delete(key);
      begun.delete(extent);
      size -= extent.size;
      const blank = this.identified.has(key) ? 'call' : this.partlyVersioned.has(key) && 'version';
      if (blank) {
        const problem = `${row.header(blank)} is blank in only some turns of its security and time; fill it in`;
        yield { origin: held.origin, problem };
        continue;
      }
      const id = held.ids.size === 1 ? cellOf(row, 'id') || null : null;
      yield {
        origin: held.origin,
        row,
        rows: extent.rows,
        id,
        call: extent.call,
        columns: held.columns,
        text: () => textOf(held.turns),
      };
    }
  }
}

/** A call that is listed under two securities is a disclosure of each. Without an id, a call is known by its time. */
function callKeyOf(row: DisclosureRow, call = codeOf(row, 'call')): string {
  const [security, time] = [['ticker', 'permno', 'cik'] as const, ['released_at', 'time'] as const].map(
    (names) => names.map((name) => codeOf(row, name)).join(''),
  );
  const name = security && time ? '' : codeOf(row, 'version') || cellOf(row, 'id');
  return JSON.stringify([security, call || [time, name]]);
}

function compareNumbers(a: string, b: string): number {
  return Number(a) - Number(b) || a.localeCompare(b, 'en', { numeric: true });
}

/** Never throws: a bad cell is reported once, when its call is read. */
function cellOf(row: DisclosureRow, name: DisclosureColumn): string {
  const text = String(row.cell(name) ?? '').trim();
  return name !== 'ticker' && meansNoValue(text) ? '' : text;
}

/** One spelling for `1501`, `1,501` and pandas' `1501.0`, and for a ticker in either case. */
function codeOf(row: DisclosureRow, name: DisclosureColumn): string {
  const code = cellOf(row, name).normalize('NFKC').toUpperCase();
  const number = Number(code.replace(/(?<=\d)[,. ](?=\d{3}(?![\dE]))/g, '').replace(',', '.'));
  return code && Number.isSafeInteger(number) ? String(number) : code;
}

function turnIn(row: DisclosureRow): NumberedTurn {
  const [speaker, role, firm, part] = (['speaker', 'role', 'firm', 'part'] as const).map((name) =>
    cellOf(row, name),
  );
  const speech = cellOf(row, 'text') && textIn(row);
  return { speaker, role, firm, part, speech, number: codeOf(row, 'turn') };
}

/** Joins between tables repeat rows, so a turn that comes twice is taken once. */
function textOf(held: Held['turns']): string {
  const turns: NumberedTurn[] = [];
  const numbered = new Map<string, NumberedTurn>();
  for (const turn of held) {
    if ('problem' in turn)
      throw new InputError(`its call has a bad turn, at ${turn.origin}: ${turn.problem}`);
    const twin = turn.number ? numbered.get(turn.number) : undefined;
    if (twin && twin.speech !== turn.speech) {
      throw new InputError(
        `two turns of its call have the number ${turn.number}; name what tells them apart with --column call=HEADER or --column version=HEADER, or keep the file's order with --column turn=`,
      );
    }
    if (!twin) turns.push(turn);
    numbered.set(turn.number, turn);
  }
  if (!numbered.has('')) turns.sort((a, b) => compareNumbers(a.number, b.number));
  const text = turnLines(turns).join('\n');
  if (!text) throw new InputError('every turn of its call is empty');
  return text;
}
