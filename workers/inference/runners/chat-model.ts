import type { Decoder } from '../architecture.ts';
import type { BuiltGraph } from '../graphs/built-graph.ts';
import { readChatTemplate } from './chat-template.ts';
import { logSumExp } from './log-probabilities.ts';
import {
  type Choice,
  choose,
  type FormTokens,
  type ReplyForm,
  SentenceWriter,
  sharedLength,
  tokensOfForm,
} from './reply-form.ts';
import type { RunGraph } from './session.ts';
import { TokenTree, type TreeNode } from './token-tree.ts';
import { Tokenizer } from './tokenizer.ts';

export interface FormReply {
  choice: Choice;
  /** The text of each token that spells the choice. */
  spelling: string[];
  sentence: string;
  finishReason: 'stop' | 'length';
  /** With the form's opening. */
  promptTokens: number;
  /** How much of the prompt had been read for an earlier message. */
  cachedTokens: number;
  completionTokens: number;
}

/** A message whose prompt and reply do not fit the context. */
export interface TooLong {
  tokensNeeded: number;
}

/** A message's tokens, and those of its reply's form. */
interface Chat extends FormTokens {
  prompt: number[];
}

/** One reply in the making. `node` is its last token. */
interface Branch extends Chat {
  cachedTokens: number;
  node: TreeNode;
  writer: SentenceWriter;
}

/** Answers each message as a chat of its own. Together they share their common start and every pass. */
type ChatModel = (
  messages: string[],
  form: ReplyForm,
  signal: AbortSignal,
) => Promise<(FormReply | TooLong)[]>;

export async function openChatModel(graph: BuiltGraph<Decoder>, run: RunGraph): Promise<ChatModel> {
  const { folder, architecture: model, device } = graph;
  const tree = new TokenTree(model, run, device);
  const tokenizer = await Tokenizer.open(folder);
  const template = await readChatTemplate(folder, folder);

  async function reply(
    messages: string[],
    form: ReplyForm,
    signal: AbortSignal,
  ): Promise<(FormReply | TooLong)[]> {
    const usual = tokensOfForm(form, tokenizer);
    const chats = messages.map((message, at): Chat => {
      const choices = form.ownChoices?.[at];
      const tokens = choices ? tokensOfForm({ ...form, choices }, tokenizer) : usual;
      const { head, body, tail } = template(message);
      const ids = tokenizer.encode(tokenizer.markup(head) + body + tokenizer.markup(tail) + form.opening);
      return { ...tokens, prompt: ids.slice(0, ids.length - tokens.merged) };
    });
    const fitting = chats.filter(({ prompt, room }) => prompt.length + room <= model.contextTokens);
    const replies: FormReply[] = [];
    for (const batch of batchesThatFit(fitting)) {
      replies.push(...(await replyTogether(batch, form.maxSentenceTokens, signal)));
    }
    return chats.map(
      (chat) => replies[fitting.indexOf(chat)] ?? { tokensNeeded: chat.prompt.length + chat.room },
    );
  }

  async function replyTogether(
    chats: Chat[],
    maxSentenceTokens: number,
    signal: AbortSignal,
  ): Promise<FormReply[]> {
    tree.clear();
    const branches = chats.map((chat): Branch => {
      const { prompt } = chat;
      const sizeBefore = tree.size;
      const node = tree.extend(undefined, prompt);
      const cachedTokens = prompt.length - (tree.size - sizeBefore);
      return { ...chat, cachedTokens, node, writer: new SentenceWriter(tokenizer, maxSentenceTokens) };
    });
    const choices = await chooseEach(branches, signal);
    const chosen = branches.map((branch, at) => {
      const { spellings, bridges } = branch;
      const choice = choices[at] as Choice;
      const spelling = spellings[choice.index] as number[];
      const forced = [...spelling, ...(maxSentenceTokens > 0 ? (bridges[choice.index] as number[]) : [])];
      branch.node = tree.extend(branch.node, forced);
      return { ...branch, choice, spelling, forced };
    });
    if (maxSentenceTokens > 0) await writeSentences(chosen, signal);
    return chosen.map(({ prompt, cachedTokens, writer, choice, spelling, forced }) => ({
      choice,
      spelling: spelling.map((token) => tokenizer.decode([token])),
      sentence: writer.sentence,
      finishReason: writer.ending ?? 'stop',
      promptTokens: prompt.length,
      cachedTokens,
      completionTokens: forced.length + writer.tokens.length,
    }));
  }

  async function chooseEach(branches: Branch[], signal: AbortSignal): Promise<Choice[]> {
    // For each branch and spelling: every token, with the node whose logits predict it.
    const steps = branches.map(({ node, spellings }) =>
      spellings.map((ids) => ids.map((token, at) => ({ token, from: tree.extend(node, ids.slice(0, at)) }))),
    );
    const logits = await tree.advance(
      steps.flat(2).map((step) => step.from),
      signal,
    );
    const logprobOf = ({ token, from }: { token: number; from: TreeNode }): number => {
      const row = logits.get(from) as Float32Array;
      return (row[token] as number) - logSumExp(row);
    };
    return steps.map((paths, at) =>
      choose(
        (branches[at] as Branch).spellings,
        paths.map((path) => path.reduce((sum, step) => sum + logprobOf(step), 0)),
      ),
    );
  }

  async function writeSentences(branches: Branch[], signal: AbortSignal): Promise<void> {
    for (let open = branches; open.length > 0; open = open.filter(({ writer }) => !writer.ending)) {
      const logits = await tree.advance(
        open.map(({ node }) => node),
        signal,
      );
      for (const branch of open) {
        const token = branch.writer.write(logits.get(branch.node) as Float32Array);
        if (!branch.writer.ending) branch.node = tree.extend(branch.node, [token]);
      }
    }
  }

  return reply;
}

/** As many prompts as the cache holds, with `room` for each reply. A shared start is stored once. */
function batchesThatFit(chats: Chat[]): Chat[][] {
  const batches: Chat[][] = [];
  let free = 0;
  for (const chat of chats) {
    const { prompt, room } = chat;
    const batch = batches.at(-1);
    free -=
      prompt.length +
      room -
      Math.max(0, ...(batch ?? []).map((other) => sharedLength([prompt, other.prompt])));
    if (batch && free >= 0) batch.push(chat);
    else {
      batches.push([chat]);
      free = TokenTree.capacity - prompt.length - room;
    }
  }
  return batches;
}
