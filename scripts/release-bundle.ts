import { defineConfig } from 'rolldown';
import license, { type Dependency } from 'rollup-plugin-license';
import bundle from '../rolldown.config.ts';

/** unpdf holds a build of PDF.js, and its own licence does not mention it. */
const PDF_JS = `Name: PDF.js (within unpdf)
License: Apache-2.0
Homepage: https://github.com/mozilla/pdf.js
Copyright Mozilla Foundation`;

function notices(packages: Dependency[]): string {
  const terms = packages.find(({ licenseText }) => licenseText?.includes('END OF TERMS AND CONDITIONS'));
  if (terms?.license !== 'Apache-2.0') throw new Error('no bundled package has the text of Apache-2.0.');
  const pdfJs = `${PDF_JS}\nLicense Text: as printed above for ${terms.name}\n`;
  return [...packages.map((each) => each.text()), pdfJs].join('\n\n---\n\n');
}

/** What is shipped: the bundle and nothing else, with the licences of the packages that it holds. */
export default defineConfig({
  ...bundle,
  output: { ...bundle.output, cleanDir: true },
  plugins: [license({ thirdParty: { output: { file: 'dist/THIRD-PARTY-NOTICES.txt', template: notices } } })],
});
