import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../architecture.ts';
import { readSettings } from '../checkpoints/checkpoint.ts';

export interface AddedToken {
  id: number;
  content: string;
  special: boolean;
}

/** The contents of a `tokenizer.json`. */
export type TokenizerDefinition = Config & { added_tokens: AddedToken[] };

export async function readTokenizerDefinition(folder: string): Promise<TokenizerDefinition> {
  const definition: TokenizerDefinition = existsSync(join(folder, 'vocab.txt'))
    ? await wordPieceDefinition(folder)
    : { added_tokens: [], ...(await readSettings(folder, 'tokenizer.json')) };
  const mended = (steps: unknown): unknown =>
    JSON.parse(JSON.stringify(steps ?? null), (_, step) => asInPython(step));
  return {
    ...definition,
    normalizer: mended(definition.normalizer),
    pre_tokenizer: mended(definition.pre_tokenizer),
  };
}

/** The JavaScript library takes ½ and ² for no digits, misses the rarer Chinese characters, and has a final sigma. */
function asInPython(step: Config | null): Config | null {
  if (step?.type === 'Digits') {
    const Regex = step.individual_digits ? '\\p{N}' : '\\p{N}+';
    return { type: 'Split', pattern: { Regex }, behavior: 'Isolated', invert: false };
  }
  if (step?.type !== 'BertNormalizer') return step;
  const rareChinese = {
    type: 'Replace',
    pattern: { Regex: '[\u{20000}-\u{2ceaf}\u{2f800}-\u{2fa1f}]' },
    content: ' $& ',
  };
  const sigma = { type: 'Replace', pattern: { String: 'Σ' }, content: 'σ' };
  const before = [...(step.handle_chinese_chars ? [rareChinese] : []), ...(step.lowercase ? [sigma] : [])];
  return { type: 'Sequence', normalizers: [...before, step] };
}

export async function readTokenizerSettings(folder: string): Promise<Config> {
  return {
    ...(await readSettings(folder, 'special_tokens_map.json')),
    ...(await readSettings(folder, 'tokenizer_config.json')),
  };
}

/** Settings give a special token either as its text or as an object with `content`. */
export function specialToken(settings: Config, name: string): string | undefined {
  const token = settings[name] as string | { content: string } | null | undefined;
  return typeof token === 'string' ? token : token?.content;
}

/** What transformers makes of a BERT that has only `vocab.txt`, as both FinBERTs do. */
async function wordPieceDefinition(folder: string): Promise<TokenizerDefinition> {
  const settings = await readTokenizerSettings(folder);
  const words = (await readFile(join(folder, 'vocab.txt'), 'utf8')).replace(/\r?\n$/, '').split(/\r?\n/);
  const special = (name: string): [string, number] => {
    const token = specialToken(settings, `${name}_token`) ?? `[${name.toUpperCase()}]`;
    return [token, words.indexOf(token)];
  };
  const added = Object.entries(await readSettings(folder, 'added_tokens.json'));
  return {
    added_tokens: added.map(([content, id]) => ({ id: Number(id), content, special: false })),
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: settings.tokenize_chinese_chars ?? true,
      strip_accents: settings.strip_accents ?? null,
      lowercase: settings.do_lower_case ?? true,
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: {
      type: 'WordPiece',
      vocab: Object.fromEntries(words.map((word, id) => [word, id])),
      unk_token: special('unk')[0],
      continuing_subword_prefix: '##',
    },
    post_processor: { type: 'BertProcessing', cls: special('cls'), sep: special('sep') },
    decoder: null,
  };
}
