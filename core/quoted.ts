/** A cell as a message shows it: short, on one line, and with no character that a database would refuse. */
export function quoted(cell: unknown): string {
  const text = String(cell);
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}...` : text);
}

/** A long list as a message shows it. */
export function firstFew(items: (string | number)[], most: number): string {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}
