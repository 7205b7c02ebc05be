/** Users' text must not steer the terminal that shows it. Tabs and line feeds stay. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]/gu, ' ');
}
