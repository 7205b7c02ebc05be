import { defineConfig } from 'rolldown';
import license from 'rollup-plugin-license';
import bundle from '../rolldown.config.ts';

/** What is shipped: the bundle and nothing else, with the licences of the packages that it holds. */
export default defineConfig({
  ...bundle,
  output: { ...bundle.output, cleanDir: true },
  plugins: [license({ thirdParty: { output: 'dist/THIRD-PARTY-NOTICES.txt' } })],
});
