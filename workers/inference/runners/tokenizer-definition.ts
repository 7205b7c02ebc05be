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
  if (existsSync(join(folder, 'vocab.txt'))) return wordPieceDefinition(folder);
  return { added_tokens: [], ...(await readSettings(folder, 'tokenizer.json')) };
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
