/** EDGAR's header names the items by title, and the titles have been reworded over the years. */
const ITEM_TITLES: [string, RegExp][] = [
  ['1.01', /^entry into a material/],
  ['1.02', /^termination of a material/],
  ['1.03', /^bankruptcy/],
  ['1.04', /^mine safety/],
  ['1.05', /^material cybersecurity/],
  ['2.01', /acquisition or disposition/],
  ['2.02', /^results of operations/],
  ['2.03', /^creation of a direct/],
  ['2.04', /^triggering events/],
  ['2.05', /exit or disposal/],
  ['2.06', /^material impairment/],
  ['3.01', /^notice of delisting/],
  ['3.02', /^unregistered sales/],
  ['3.03', /^material modification/],
  ['4.01', /certifying accountant/],
  ['4.02', /^non-reliance/],
  ['5.01', /^changes? in control/],
  ['5.02', /^departure of directors|^resignations? of/],
  ['5.03', /^amendments? to articles|^change in fiscal year/],
  ['5.04', /^temporary suspension/],
  ['5.05', /code of ethics/],
  ['5.06', /shell company status/],
  ['5.07', /^submission of matters/],
  ['5.08', /^shareholder (?:director )?nominations/],
  ['6.01', /^abs informational/],
  ['6.02', /^change of servicer/],
  ['6.03', /^change in credit enhancement/],
  ['6.04', /^failure to make a required/],
  ['6.05', /^securities act updating/],
  ['6.06', /^static pool/],
  ['7.01', /^regulation fd/],
  ['8.01', /^other events/],
  ['9.01', /^financial statements/],
];

/** The number of the 8-K item that a header line names, by number or by title. */
export function itemNumberOf(title: string): string | undefined {
  const lower = title.toLowerCase();
  return (
    /^(?:<items>)?(\d\.\d\d)$/.exec(lower)?.[1] ?? ITEM_TITLES.find(([, words]) => words.test(lower))?.[0]
  );
}
