import type { CountTokens } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import {
  type Answer,
  type Ask,
  LABELS,
  type MayBegin,
  type Question,
} from '../../../core/judgment/judgment.ts';
import { labelConfidence } from '../../../core/judgment/label-tokens.ts';
import { REPLY_OPENING } from '../../../core/judgment/reply.ts';
import type { ModelSpec } from '../../../core/setup.ts';
import { batched } from '../../batched.ts';
import type { Device } from '../../inference/host-options.ts';
import type { DecoderUse, ModelHost } from '../../inference/model-host.ts';
import type { FormReply, TooLong } from '../../inference/runners/chat-model.ts';
import type { ReplyForm } from '../../inference/runners/reply-form.ts';

/** The JSON is written for the model, so its reply cannot break the schema. */
const FORM: ReplyForm = {
  opening: REPLY_OPENING,
  choices: LABELS,
  bridge: '", "rationale": "',
  maxSentenceTokens: 48,
};

interface EmbeddedAgent {
  spec: ModelSpec;
  device: Device;
  /** How many disclosures it can judge in one turn. */
  concurrency: number;
  countTokens: CountTokens;
  ask: Ask;
}

interface FoundAgent {
  /** For the prompt and the reply together. */
  contextTokens: number;
  prepare(): Promise<EmbeddedAgent>;
}

const TEXTS_PER_TURN = 4;
/** Beyond this, attending past the other texts costs more than sharing the passes saves, on a GPU too. */
const CHARACTERS_PER_TURN = 6000;

export async function findEmbeddedAgent(
  host: ModelHost,
  nameOrFolder: string,
  use?: DecoderUse,
): Promise<FoundAgent> {
  const model = await host.findDecoder(nameOrFolder, use);
  const { contextTokens } = model.architecture;
  return {
    contextTokens,
    async prepare() {
      const { spec, graph } = await model.prepare();
      const replyTo = batched<Question & { mayBegin?: MayBegin }, FormReply | TooLong | Error>(
        async (questions, signal) => {
          // A turn is the embedded model's call, and leaves out what has been called off while it waited.
          const leave = await Promise.allSettled(questions.map(({ mayBegin }) => mayBegin?.()));
          const wanted = questions.filter((_, at) => leave[at]?.status === 'fulfilled');
          const messages = wanted.map(({ before, text, after }) => before + text + after);
          const form = {
            ...FORM,
            ownChoices: wanted.map(({ labels }) => labels ?? null),
            ...(questions[0]?.labelOnly && { maxSentenceTokens: 0 }),
          };
          const replies = wanted.length > 0 ? await host.reply({ graph, messages, form }, signal) : [];
          return leave.map((each) => (each.status === 'fulfilled' ? replies.shift() : each.reason));
        },
        { countForTurn },
      );
      const ask: Ask = async (question, signal, mayBegin) => {
        const [reply] = (await replyTo([{ ...question, mayBegin }], signal)) as [FormReply | TooLong | Error];
        if (reply instanceof Error) throw reply;
        if ('choice' in reply) return answerOf(reply, question);
        throw new InputError(
          `The prompt and its reply need ${reply.tokensNeeded} tokens, and ${spec.name} takes ${contextTokens}; ` +
            'lower --max-input-tokens.',
        );
      };
      return {
        spec,
        device: graph.device,
        concurrency: TEXTS_PER_TURN,
        ask,
        countTokens: (text) => host.countTokens({ graph, text }),
      };
    },
  };
}

function answerOf(
  { choice, spelling, sentence, ...usage }: FormReply,
  { labelOnly, labels = LABELS }: Question,
): Answer {
  const label = labels[choice.index] as string;
  const tokens = spelling.map((token, at) => ({ token, logprob: choice.logprobs[at] as number }));
  const confidence = labelConfidence({ tokens, lead: '' });
  const probabilities = Object.fromEntries(
    labels.map((name, at) => [name, choice.probabilities[at] as number]),
  );
  const rest = `${FORM.bridge}${JSON.stringify(sentence).slice(1)}, "confidence": ${confidence}}`;
  const reply = {
    ...usage,
    content: `${FORM.opening}${label}${labelOnly ? '"' : rest}`,
    logprobs: tokens,
  };
  return {
    label,
    confidence,
    rationale: labelOnly ? null : sentence,
    confidenceSource: 'logprobs',
    probabilities,
    replies: [reply],
  };
}

/**
 * How many of the waiting questions go together: all about the first text, and those about the next ones while
 * they are short. Writing a token reads every weight, however many replies it extends.
 */
function countForTurn(waiting: Question[]): number {
  const texts = new Set<string>();
  let characters = 0;
  for (const [at, { text, labelOnly }] of waiting.entries()) {
    if (labelOnly !== waiting[0]?.labelOnly) return at;
    if (texts.has(text)) continue;
    characters += text.length;
    if (texts.size === TEXTS_PER_TURN || (texts.size > 0 && characters > CHARACTERS_PER_TURN)) return at;
    texts.add(text);
  }
  return waiting.length;
}
