/** An agent's name. */
export type Agent = string;

export const LABELS = ['positive', 'neutral', 'negative'] as const;
export type Label = (typeof LABELS)[number];
export const LABEL_SIGNS: Record<Label, number> = { positive: 1, neutral: 0, negative: -1 };

/** Null is "the server did not say", which is not 0. */
export type LabelProbabilities = Record<Label, number | null>;

export type ConfidenceKind = 'logprobs' | 'stated';
/**
 * The last two are placeholders. `violation`: neither reply had a label. `absent`: the disclosure lacks the part that
 * the agent reads, so its cells are empty and it has no view.
 */
export type ConfidenceSource = ConfidenceKind | 'violation' | 'absent';

export interface Judgment {
  label: Label;
  confidence: number;
  rationale: string;
  confidenceSource: ConfidenceSource;
  probabilities: LabelProbabilities;
}

/** A measure's answer, under its own labels. */
export interface Measured extends Omit<Judgment, 'label' | 'probabilities'> {
  label: string;
  probabilities: Record<string, number | null>;
}

/** Something of each agent, with its keys in the set-up's order. */
export type Panel<T = Judgment> = Record<Agent, T>;

export interface TokenLogprob {
  token: string;
  logprob: number;
  bytes?: number[] | null;
  top_logprobs?: Omit<TokenLogprob, 'top_logprobs'>[] | null;
}

/** One model call as it came back. */
export interface Reply {
  content: string;
  finishReason: string | null;
  logprobs: TokenLogprob[] | null;
  promptTokens: number | null;
  cachedTokens: number | null;
  completionTokens: number | null;
}

export interface Answer extends Omit<Measured, 'rationale'> {
  /** Null when the reply was stopped after its label. */
  rationale: string | null;
  replies: Reply[];
}

/** The user message is `before + text + after`. The parts stay apart so that `text` is never read as markup. */
export interface Question {
  before: string;
  text: string;
  after: string;
  /** A live run wants it, so it goes ahead of those that wait for the model. */
  isLive?: boolean | undefined;
  /** A measure's own. */
  labels?: readonly string[] | undefined;
  /** The reply may stop after its label. */
  labelOnly?: boolean;
  /** The reply may stop after the first sentence of its rationale. */
  isBrief?: boolean;
  /** Of a task's question: whether it may go by batch, and the hash under which the record has its text. */
  task?: { id: number; mayBatch: boolean; textHash: string };
}

/**
 * Awaited just before each model call. It throws if the work has been paused or is stopping. A caller that has more to
 * ask the record may put the question of whether the task is still wanted itself, and so save a round trip.
 */
export type MayBegin = (
  isWanted?: (claim: { task: number; worker: string }) => Promise<boolean>,
) => Promise<void>;

/** Questions put in the same tick about the same text share one reading of it. */
export type Ask = (question: Question, signal: AbortSignal, mayBegin?: MayBegin) => Promise<Answer>;

/** FinBERT's view of a whole document. */
export interface Tone {
  label: Label;
  /** (positive - negative sentences) / sentences; 0 when there is no prose. */
  tone: number;
  counts: Record<Label, number>;
}
