export type DecimalMark = 'point' | 'comma';

/** What a spelling means under each decimal mark that it allows. Only the likes of `1,234` allow both. */
type NumberReadings = Partial<Record<DecimalMark, number>>;

const SPELLINGS: Record<DecimalMark, RegExp> = {
  point: /^(?:(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  comma: /^(?:(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?$/i,
};
/** The usual cell of a European file, which spares it the slow path. */
const PLAIN_COMMA = /^-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+$/;
/** Numbers that mean the same whatever the decimal mark. Nearly all are, so this is the path to keep quick. */
export const PLAIN_NUMBER = /^-?(?![1-9]\d{0,2}\.\d{3}$)\d{1,20}(?:\.\d+)?$/;
const NO_VALUE = /^(?:|[-.–—]|nan|nat|n\/?a|<na>|null|none|#n\/a(?: n\/a)?|\\n)$/i;

/** CRSP writes a letter, or one of these numbers, for each reason that a return is missing. */
export function meansNoReturn(text: string | null): boolean {
  return /^(?:\.?[A-E]|-(?:44|55|66|77|88|99)(?:[.,]0+)?)$/.test(text ?? '');
}

/** The ways in which spreadsheets, pandas, R, SAS and databases write that there is no value. */
export function meansNoValue(text: string): boolean {
  return NO_VALUE.test(text);
}

export function readNumber(text: string): NumberReadings {
  if (text.length > 64) return {};
  if (PLAIN_COMMA.test(text)) return { comma: Number(text.replace(',', '.')) };
  const bare = text
    .normalize('NFKC')
    .replace(/[−–]/g, '-')
    .replaceAll('’', "'")
    .replace(/ ?(?:US\$|USD|[$€£]) ?/, '');
  const unsigned = /^(?:\((.*)\)|-(.*)|(.*)-)$/.exec(bare)?.slice(1).join('');
  const [, digits = '', percent] = /^\+?(.*?) ?(%)?$/s.exec(unsigned ?? bare) ?? [];
  const readings: NumberReadings = {};
  for (const mark of ['point', 'comma'] as const) {
    if (!SPELLINGS[mark].test(digits)) continue;
    const plain =
      mark === 'point' ? digits.replace(/[, ']/g, '') : digits.replace(/[. ']/g, '').replace(',', '.');
    const value = (unsigned === undefined ? Number(plain) : -Number(plain)) / (percent ? 100 : 1);
    if (Number.isFinite(value)) readings[mark] = value;
  }
  return readings;
}

/** For a cell that is no longer in its file. Null unless it is plainly one number, which `1,234` is not. */
export function numberIn(cell: string | number | null | undefined): number | null {
  if (typeof cell !== 'string') return cell ?? null;
  if (PLAIN_NUMBER.test(cell)) return Number(cell);
  const { point, comma } = readNumber(cell.trim());
  if (point === undefined || comma === undefined) return point ?? comma ?? null;
  return point === comma || cell.includes('.') ? point : null;
}
