import pLimit from 'p-limit';
import { abortable } from '../../abortable.ts';
import type { BuiltGraph } from '../graphs/built-graph.ts';
import { CORES } from '../runners/session.ts';
import { ModelProcess } from './model-process.ts';
import type { InputOf, OutputOf } from './operations.ts';

/** Threads that share a pass wait for each other, so copies of a small model use the cores better, for more memory. */
const MOST_COPIES = { int8: 4, fp16: 2, fp32: 2 };
const SENTENCES_PER_CALL = 48;

/** The processes that hold the models. Calls take turns, and each has all the cores. */
export class ModelCrew {
  private readonly turns = pLimit(1);
  private readonly processes: [ModelProcess, ...ModelProcess[]];

  constructor(stopped: AbortSignal) {
    const others = Array.from({ length: MOST_COPIES.int8 - 1 }, () => new ModelProcess(stopped));
    this.processes = [new ModelProcess(stopped), ...others];
  }

  reply(input: InputOf<'reply'>, signal: AbortSignal): Promise<OutputOf<'reply'>> {
    return abortable(
      this.turns(() => this.processes[0].call('reply', input, { signal })),
      signal,
    );
  }

  classify(input: InputOf<'classify'>): Promise<OutputOf<'classify'>> {
    return this.turns(() =>
      input.graph.device === 'cpu' ? this.classifyInCopies(input) : this.processes[0].call('classify', input),
    );
  }

  async end(): Promise<void> {
    await Promise.all(this.processes.map((process) => process.end()));
  }

  private async classifyInCopies({ graph, sentences }: InputOf<'classify'>): Promise<OutputOf<'classify'>> {
    const { copies, threads } = sharesOfCores(graph);
    // Sentences of one length share a pass, and the short ones come last, so that the copies finish together.
    const waiting = sentences.toSorted((a, b) => b.length - a.length);
    const scored = new Map<string, OutputOf<'classify'>[number]>();
    const work = async (process: ModelProcess): Promise<void> => {
      while (waiting.length > 0) {
        const part = waiting.splice(0, SENTENCES_PER_CALL);
        const pieces = await process.call('classify', { graph, sentences: part, threads });
        for (const [at, sentence] of part.entries()) scored.set(sentence, pieces[at] ?? []);
      }
    };
    await Promise.all(this.processes.slice(0, copies).map(work)).finally(() => waiting.splice(0));
    return sentences.map((sentence) => scored.get(sentence) ?? []);
  }
}

function sharesOfCores({ precision }: BuiltGraph): { copies: number; threads: number } {
  const threads = Math.ceil(CORES / MOST_COPIES[precision]);
  return { copies: Math.floor(CORES / threads), threads };
}
