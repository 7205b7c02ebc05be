import { build } from 'rolldown';
import config from '../../rolldown.config.ts';

/** Tests start the programs as they are shipped, built from the source as it is now. */
export default async function setup() {
  await build(config);
}
