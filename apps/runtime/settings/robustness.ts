import { z } from 'zod';
import { argument, Count, setting, Text } from '../../../core/setting.ts';
import { PilotSettings } from './runs.ts';
import { CostLimit, TokenPrice } from './spending.ts';

export const RobustnessSettings = z.object({
  sample: argument('n', 'how many disclosures to draw, from across the whole period', Count.default(50)),
  seed: PilotSettings.shape.seed,
  out: argument('dir', 'the folder for the rewrites and replies (default: results/NAME/robustness)', Text),
  rewriteUrl: setting('url', "a server whose model writes the rewrites (default: the agents')", Text),
  rewriteModel: setting('name', 'the model that writes them, if its server has several', Text),
  rewriteKey: setting('key', "that server's key", Text),
  rewriteInputPrice: setting('dollars', 'as --input-price, for a rewriting model of its own', TokenPrice),
  rewriteOutputPrice: setting('dollars', 'as --output-price, for a rewriting model of its own', TokenPrice),
  maxCost: argument('dollars', 'stop before this command has cost more than this; or none', CostLimit),
});
export type RobustnessSettings = z.infer<typeof RobustnessSettings>;
