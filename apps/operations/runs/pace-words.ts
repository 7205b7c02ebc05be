import prettyMs from 'pretty-ms';

export function rate(perSecond: number): string {
  if (perSecond === 0) return '';
  return perSecond < 1 ? `${(perSecond * 60).toFixed(1)}/min` : `${perSecond.toFixed(1)}/s`;
}

export function duration(seconds: number): string {
  return prettyMs(seconds * 1000, { unitCount: 2 });
}
