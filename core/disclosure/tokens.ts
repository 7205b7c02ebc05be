export function estimateTokens(text: string): number {
  let tokens = 0;
  for (const [piece] of text.matchAll(/[A-Za-z]+| (?=\d)|[^ ]/gu)) {
    tokens += /^[A-Za-z]/.test(piece) ? Math.ceil(piece.length / 5) : Buffer.byteLength(piece);
  }
  return tokens;
}
