import { LRUCache } from 'lru-cache';
import type { Answer, Ask, Question } from '../../core/judgment/judgment.ts';

const REMEMBERED_ANSWERS = 1024;

/**
 * The agent stage. Two disclosures with one text ask the same question before either answer is in the
 * record, so recent answers are shared here.
 */
export function judgeWith(
  ask: Ask,
): (input: { key: string; question: Question | null }, signal: AbortSignal) => Promise<Answer | null> {
  const recent = new LRUCache<string, Promise<Answer>>({ max: REMEMBERED_ANSWERS });
  return async ({ key, question }, signal) => {
    if (!question) return null;
    const asked = question.labelOnly ? `${key} label` : key;
    const answer = recent.get(asked) ?? ask(question, signal);
    recent.set(asked, answer);
    try {
      return await answer;
    } catch (error) {
      recent.delete(asked);
      throw error;
    }
  };
}
