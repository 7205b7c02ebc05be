import type { Stage } from './queue/stage.ts';
import { agent } from './stages/agent/stage.ts';
import { aggregate } from './stages/aggregate/stage.ts';
import { finbert } from './stages/finbert/stage.ts';
import type { Host } from './stages/host.ts';
import { ingest } from './stages/ingest/stage.ts';
import { preprocess } from './stages/preprocess/stage.ts';
import { prices } from './stages/prices/stage.ts';

export type AnyStage = Stage<unknown, unknown, Host>;

/** Each stage, with the stages that must be done with a disclosure before it begins. Nothing else knows their order. */
export const STAGE_ORDER = new Map<AnyStage, AnyStage[]>([
  [ingest, []],
  [preprocess, [ingest]],
  [agent, [preprocess]],
  [aggregate, [agent]],
  [finbert, [preprocess]],
  [prices, []],
]);

export const STAGES = [...STAGE_ORDER.keys()];

/** A row counts as scored, and a signal goes out, without waiting for any other role. */
export const ROLES_OF_A_PREDICTION = [...allBefore(aggregate), aggregate].map(({ role }) => role);

export function allBefore(stage: AnyStage): AnyStage[] {
  return (STAGE_ORDER.get(stage) ?? []).flatMap((needed) => [...allBefore(needed), needed]);
}

/** The stage of a task's name, such as `agent:risk`. */
export function stageOf(name: string): AnyStage | undefined {
  const [role] = name.split(':');
  return STAGES.find((stage) => stage.role === role);
}
