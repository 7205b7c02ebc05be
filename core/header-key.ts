/** What two headers must share to be the same: letter case, spaces and punctuation do not count. */
export function keyOf(header: unknown): string {
  if (typeof header !== 'string' || header.length > 200) return '';
  return header
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}
