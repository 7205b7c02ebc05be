import type { Round } from '../../../db/live/rounds.ts';
import type { Run } from '../../../db/runs/runs.ts';

/** What a feed has that no round has had. */
export interface News {
  /** Makes it the run's rows. Null when there is nothing. */
  load: ((run: Run) => Promise<void>) | null;
  /** What could not be read. With any, the feed has failed, though what it did give is scored. */
  gaps: string[];
  notices: string[];
}

/** EDGAR, or a folder that stands in for it. */
export interface Feed {
  read(round: Round): Promise<News>;
  /** For a feed that is watched between the timed rounds. */
  hasNews?(): Promise<boolean>;
}
