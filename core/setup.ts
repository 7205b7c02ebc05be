import type { CutRule } from './disclosure/disclosure.ts';
import type { Agent, Panel } from './judgment/judgment.ts';
import type { Target } from './market/target.ts';
import { memberOf, PAPER_AGENTS } from './panel/panel.ts';

export type ServerKind = 'embedded' | 'llama.cpp' | 'vllm' | 'sglang' | 'ollama' | 'openai' | 'other';

/** All that can move a model's output. Addresses and keys are each worker's own, and never part of it. */
export interface ModelSpec {
  name: string;
  /** Identifies the weights: a hub commit, a hash of a folder's files, or what the server tells. */
  revision: string | null;
  server: ServerKind;
  precision: string | null;
  /** Numbers the terms that it is asked under on a server. Absent for the first, so it is no part of their hashes. */
  variant?: number;
}

/** What a worker tells of a model that it serves: all that a set-up needs to know of it. */
export interface ModelOffer {
  spec: ModelSpec;
  /** Null where nothing says. */
  contextTokens: number | null;
  hasTokenizer: boolean;
  /** Where it runs, for people. */
  device: string;
}

export const DECODING = { temperature: 0, topP: 1, seed: 42, maxReplyTokens: 200 } as const;
export type Decoding = Record<keyof typeof DECODING, number>;

export type Reads = 'whole' | 'remarks' | 'questions' | 'answers';

export interface AgentSpec {
  model: ModelSpec;
  prompt: { before: string; after: string };
  decoding: Decoding;
  /** A measure's own labels, from low to high. This and the next two are absent for the paper's agents, as `mask` is. */
  labels?: string[];
  /** What it reads in place of the cut text, block by block. */
  reads?: Reads;
  /** One of the built-in agents that are only set against the aggregator. */
  baseline?: 'judge' | 'overall';
}

/** Only a voter counts in the votes and in the paper's aggregator. */
export type AgentKind = 'voter' | 'measure' | 'baseline';

export function kindOf({ labels, baseline }: Pick<AgentSpec, 'labels' | 'baseline'>): AgentKind {
  if (baseline) return 'baseline';
  return labels ? 'measure' : 'voter';
}

export interface Profile {
  target: Target;
  cut: CutRule;
  /** Two replies without a label are stored as neutral, and do not fail the task. */
  neutralIfUnanswered: boolean;
  /** Tokens of disclosure text; null is the whole context. */
  budget: { server: number; embedded: number } | null;
}

export const PROFILES = {
  default: {
    target: 'reaction',
    cut: 'priority',
    neutralIfUnanswered: false,
    budget: { server: 8192, embedded: 2048 },
  },
  paper: { target: 'following', cut: 'head', neutralIfUnanswered: true, budget: null },
} as const satisfies Record<string, Profile>;
export type ProfileName = keyof typeof PROFILES;

/** Frozen when a run is created. Its hash names every result that came from it. */
export interface Setup {
  profile: ProfileName;
  cleaner: number;
  /** The version of the masking. Absent when it is off, so that it is no part of other set-ups' hashes. */
  mask?: number;
  /** The text fits `budget` by each of these models' tokenizers, and by the estimate where one has none. */
  tokenizers: (ModelSpec | 'estimate')[];
  budget: number;
  agents: Panel<AgentSpec>;
  /** The agents' order, which the record does not keep among keys. Absent for the paper's three, as `mask` is. */
  order?: Agent[];
}

/** A set-up's agents, in order. */
export function agentsOf({ order }: Pick<Setup, 'order'>): Agent[] {
  return order ?? [...PAPER_AGENTS];
}

export function agentsOfKind(setup: Pick<Setup, 'order' | 'agents'>, kind: AgentKind): Agent[] {
  return agentsOf(setup).filter((agent) => kindOf(memberOf(setup.agents, agent)) === kind);
}
