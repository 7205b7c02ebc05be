import { randomUUID } from 'node:crypto';
import { Tokenizer as LibraryTokenizer } from '@huggingface/tokenizers';
import type { Word } from '../../../core/disclosure/words.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import {
  type AddedToken,
  readTokenizerDefinition,
  type TokenizerDefinition,
} from './tokenizer-definition.ts';

/** BERT's [CLS], or RoBERTa's <s>. */
const OPENING_TOKENS = 1;

interface Library {
  encode(text: string, options: { add_special_tokens: boolean }): { ids: number[] };
  decode(ids: number[], options: { clean_up_tokenization_spaces: boolean }): string;
  id_to_token(id: number): string | undefined;
}

/**
 * A model's tokenizer, in which no text can spell a control token. Each one is renamed to a random name that only
 * `markup` hands out, so a whole prompt is still encoded in one piece, exactly as transformers does it.
 */
export class Tokenizer {
  private readonly library: Library;
  private readonly aliases = new Map<string, string>();
  private readonly controlIds = new Set<number>();

  static async open(folder: string): Promise<Tokenizer> {
    const definition = await readTokenizerDefinition(folder);
    try {
      return new Tokenizer(definition);
    } catch (error) {
      throw new InputError(
        `The model's tokenizer cannot be read (${messageOf(error)}); copy the model again.`,
      );
    }
  }

  private constructor(definition: TokenizerDefinition) {
    const secret = randomUUID();
    const added_tokens = definition.added_tokens.map((token) => {
      if (!isControl(token)) return token;
      const content = `\u{e000}${secret}:${token.id};`;
      this.aliases.set(token.content, content);
      this.controlIds.add(token.id);
      return { ...token, content };
    });
    this.library = new LibraryTokenizer({ ...definition, added_tokens }, {});
  }

  encode(text: string): number[] {
    return this.library.encode(text, { add_special_tokens: false }).ids;
  }

  /** With the tokens that the model expects around a sentence, such as [CLS] and [SEP]. */
  encodeSentence(text: string): number[] {
    return this.library.encode(text, { add_special_tokens: true }).ids;
  }

  /** By their tokens: texts of as many characters differ too much in those to share a pass. */
  longestFirst(texts: string[]): string[] {
    const counted = texts.map((text) => ({ text, tokens: this.encode(text).length }));
    return counted.sort((a, b) => b.tokens - a.tokens).map(({ text }) => text);
  }

  /**
   * Where the tokens of each word of a sentence stand in `encodeSentence`. The library gives no offsets, but no token
   * reaches back over a space, so the text is counted from one space to the next.
   */
  placesOf(sentence: string, words: Word[]): number[][] {
    let [from, passed] = [0, OPENING_TOKENS];
    return words.map(({ start, end }) => {
      const space = Math.max(sentence.lastIndexOf(' ', start), 0);
      passed += this.encode(sentence.slice(from, space)).length;
      from = space;
      const before = this.encode(sentence.slice(from, start).replace(/ $/, '')).length;
      const count = this.encode(sentence.slice(from, end)).length - before;
      return Array.from({ length: count }, (_, at) => passed + before + at);
    });
  }

  /** Marks text as the model's own, so that `encode` reads the control tokens in it. */
  markup(text: string): string {
    const present = [...this.aliases.keys()].filter((name) => text.includes(name));
    if (present.length === 0) return text;
    const names = present.sort((a, b) => b.length - a.length).map((name) => name.replace(/\W/g, '\\$&'));
    return text.replace(new RegExp(names.join('|'), 'g'), (name) => this.aliases.get(name) ?? name);
  }

  decode(ids: number[]): string {
    return ids.length > 0 ? this.library.decode(ids, { clean_up_tokenization_spaces: false }) : '';
  }

  /** False for control tokens, and for the spare rows with which some models pad their vocabulary. */
  isText(id: number): boolean {
    return !this.controlIds.has(id) && this.library.id_to_token(id) !== undefined;
  }
}

/** Qwen leaves `<tool_call>` unmarked, while other models add plain words, which must stay tokens. */
function isControl({ special, content }: AddedToken): boolean {
  return special || /^(<.+>|\[.+\])$/.test(content);
}
