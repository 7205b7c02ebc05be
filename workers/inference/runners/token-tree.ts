import { type Decoder, MAX_CONTEXT_TOKENS } from '../architecture.ts';
import { cacheNames, keepsCache } from '../graphs/built-graph.ts';
import type { Device } from '../host-options.ts';
import { type Feeds, PassSize, type RunGraph } from './session.ts';

/** Attention's memory grows with the tokens of a pass times all that they see, so long prompts go in parts. */
const TOKENS_PER_PASS = { cpu: 192, gpu: 1024 };
/** Beyond this many scores of attention, a pass on a CPU takes half as many tokens, to spare main memory. */
const MANY_SCORES = 8e6;
const HIDDEN = -1e30;
/** The runtime fails on an empty past, so the cache opens with a row that no token sees. */
const FIRST_SLOT = 1;

/** A token, after the tokens that lead to it. */
export interface TreeNode {
  token: number;
  position: number;
  /** Its row in the key-value cache. */
  slot: number;
  parent: TreeNode | undefined;
  children: TreeNode[];
}

/**
 * Token sequences as a tree over one fixed key-value cache. What sequences have in common is read once, a token
 * sees only the tokens that lead to it, and all branches advance in the same pass over the weights.
 */
export class TokenTree {
  static readonly capacity = MAX_CONTEXT_TOKENS;
  private readonly passSize: PassSize;
  private readonly rowWidth: number;
  private readonly isKeptByDevice: boolean;
  /** Only its opening row, if the device keeps it. */
  private readonly cache: Map<string, Float32Array>;
  private roots: TreeNode[] = [];
  private pending: TreeNode[] = [];
  private cached = FIRST_SLOT;

  constructor(
    private readonly model: Decoder,
    private readonly run: RunGraph,
    private readonly device: Device,
  ) {
    this.passSize = new PassSize(TOKENS_PER_PASS[device === 'cpu' ? 'cpu' : 'gpu']);
    this.rowWidth = model.keyHeads * model.headWidth;
    this.isKeptByDevice = keepsCache({ architecture: model, device });
    const length = (FIRST_SLOT + (this.isKeptByDevice ? 0 : TokenTree.capacity)) * this.rowWidth;
    this.cache = new Map(cacheNames(model).map((name) => [name, new Float32Array(length)]));
  }

  get size(): number {
    return this.cached - FIRST_SLOT + this.pending.length;
  }

  clear(): void {
    this.roots = [];
    this.pending = [];
    this.cached = FIRST_SLOT;
  }

  /** Adds `tokens` after `from`, or as a start, and gives the last one's node. Nothing is computed yet. */
  extend(from: TreeNode | undefined, tokens: number[]): TreeNode {
    let parent = from;
    for (const token of tokens) {
      const siblings = parent?.children ?? this.roots;
      let node = siblings.find((sibling) => sibling.token === token);
      if (!node) {
        node = {
          token,
          position: (parent?.position ?? -1) + 1,
          slot: FIRST_SLOT + this.size,
          parent,
          children: [],
        };
        siblings.push(node);
        this.pending.push(node);
      }
      parent = node;
    }
    return parent as TreeNode;
  }

  /** Computes all that was added since the last call, and gives the next token's logits at `wanted` among it. */
  async advance(wanted: TreeNode[], signal: AbortSignal): Promise<Map<TreeNode, Float32Array>> {
    const { vocabulary } = this.model;
    const logits = new Map<TreeNode, Float32Array>();
    while (this.pending.length > 0) {
      signal.throwIfAborted();
      const passesLeft = Math.ceil(this.pending.length / this.tokensForPass());
      const fresh = this.pending.slice(0, Math.ceil(this.pending.length / passesLeft));
      // The last row is always asked for, so that no GPU kernel meets an empty tensor.
      const rows = fresh.filter((node) => wanted.includes(node) || node === fresh.at(-1));
      const outputs = await this.passSize.attempt(fresh.length, 1, () =>
        this.run(this.feedsFor(fresh, rows)),
      );
      if (!outputs) continue;
      this.pending.splice(0, fresh.length);
      for (const [name, stored] of this.isKeptByDevice ? [] : this.cache)
        stored.set(outputs[name] as Float32Array, this.cached * this.rowWidth);
      this.cached += fresh.length;
      rows.forEach((node, row) => {
        logits.set(node, (outputs.logits as Float32Array).subarray(row * vocabulary, (row + 1) * vocabulary));
      });
    }
    return logits;
  }

  private tokensForPass(): number {
    const { tokens } = this.passSize;
    const scores = this.model.heads * tokens * (this.cached + tokens);
    return this.device === 'cpu' && scores > MANY_SCORES ? Math.ceil(tokens / 2) : tokens;
  }

  private feedsFor(fresh: TreeNode[], rows: TreeNode[]): Feeds {
    const visible = this.cached + fresh.length;
    const mask = new Float32Array(fresh.length * visible).fill(HIDDEN);
    fresh.forEach((node, row) => {
      for (let seen: TreeNode | undefined = node; seen; seen = seen.parent)
        mask[row * visible + seen.slot] = 0;
    });
    const feeds: Feeds = {
      ids: { values: fresh.map((node) => node.token), shape: [fresh.length] },
      positions: { values: fresh.map((node) => node.position), shape: [fresh.length] },
      wanted: { values: rows.map((node) => node.slot - this.cached), shape: [rows.length] },
      mask: { values: mask, shape: [fresh.length, visible] },
    };
    if (this.isKeptByDevice && this.cached > FIRST_SLOT) return feeds;
    const shape = [this.cached, this.model.keyHeads, this.model.headWidth];
    for (const [name, stored] of this.cache) {
      feeds[`past_${name}`] = { values: stored.subarray(0, this.cached * this.rowWidth), shape };
    }
    return feeds;
  }
}
