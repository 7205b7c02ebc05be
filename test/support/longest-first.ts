import { BaseSequencer } from 'vitest/node';

const LONGEST_FIRST = [
  /\/test\/apps\/chaos\./,
  /\/test\/apps\/(batches|run-faults|replies|cluster|backfill|paying-once|results-stand|run)\./,
  /\/test\/apps\/server\//,
  /\/test\/apps\//,
  /\/test\/workers\/inference\//,
  /\/test\/reference\/(local-models|llama)/,
  /\/test\/reference\/(backup|compose)/,
  /./,
];
const rankOf = ({ moduleId }) => LONGEST_FIRST.findIndex((pattern) => pattern.test(moduleId));

/** A fresh clone has no past timings to go by, and a long file that starts last runs on alone. */
export class LongestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
