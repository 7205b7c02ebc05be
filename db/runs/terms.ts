import { desc, eq, sql } from 'drizzle-orm';
import { hashOfValue } from '../../core/hash.ts';
import type { ConfidenceKind, Panel } from '../../core/judgment/judgment.ts';
import type { Terms } from '../../core/judgment/terms.ts';
import type { ModelSpec, Setup } from '../../core/setup.ts';
import { type Database, inTransaction, type Queries, rowsOf } from '../database.ts';
import { modelTerms, setups } from '../schema/record.ts';
import { answers, judgments } from '../schema/results.ts';

export type StoredTerms = Pick<
  typeof modelTerms.$inferSelect,
  'terms' | 'variant' | 'contextTokens' | 'probedTokens'
>;

/** Gives the terms that now hold. Unless `areNew`, a model gets terms only once: of two hosts, the first decides. */
export function storeTerms(
  db: Database,
  model: ModelSpec,
  found: Omit<StoredTerms, 'variant'>,
  areNew: boolean,
): Promise<StoredTerms> {
  return inTransaction(db, async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('tribunal terms'))`);
    const known = await listTerms(tx, model);
    const same = known.find(({ terms }) => hashOfValue(terms) === hashOfValue(found.terms));
    const standing = same ?? (areNew ? undefined : known[0]);
    const earlierKind = areNew && known.length === 0 ? await confidenceKindOf(tx, model) : null;
    const first = earlierKind && earlierKind !== found.terms.confidence ? 1 : 0;
    const variant = standing?.variant ?? Math.max(first, ...known.map((each) => each.variant + 1));
    const row = { ...found, terms: standing?.terms ?? found.terms, variant };
    await tx
      .insert(modelTerms)
      .values({ ...row, model: hashOfValue(model), settledAt: new Date() })
      .onConflictDoUpdate({
        target: [modelTerms.model, modelTerms.variant],
        set: { contextTokens: row.contextTokens, probedTokens: row.probedTokens, usedAt: sql`now()` },
      });
    return row;
  });
}

/** The terms of a set-up's models. Those settled after `by` say nothing of answers that were stored by then. */
export async function loadTerms(db: Queries, setup: Setup, by?: Date): Promise<Partial<Panel<Terms>>> {
  const panel: Partial<Panel<Terms>> = {};
  for (const [agent, spec] of Object.entries(setup.agents)) {
    const { variant = 0, ...model } = spec.model;
    const found = (await listTerms(db, model)).find((each) => each.variant === variant);
    if (found && !(by && found.settledAt > by)) panel[agent] = found.terms;
  }
  return panel;
}

/** The terms that a model on a server has been asked under, which all hosts share. The last used come first. */
export function listTerms(db: Queries, model: ModelSpec): Promise<(typeof modelTerms.$inferSelect)[]> {
  return db
    .select()
    .from(modelTerms)
    .where(eq(modelTerms.model, hashOfValue(model)))
    .orderBy(desc(modelTerms.usedAt));
}

/** The kind of confidence in the answers that the model gave before it had any terms. */
export async function confidenceKindOf(db: Queries, model: ModelSpec): Promise<ConfidenceKind | null> {
  const [row] = await rowsOf<{ kind: ConfidenceKind | null }>(
    db,
    sql`
      select mode() within group (order by confidence_source) as kind from (
        select a.confidence_source from ${setups} s, jsonb_each(s.spec -> 'agents') agent
        join ${judgments} j on j.agent = agent.key join ${answers} a on a.key = j.answer
        where j.setup = s.hash and agent.value -> 'model' = ${JSON.stringify(model)}::jsonb
          and a.confidence_source <> 'violation'
        limit 1000) some_answers`,
  );
  return row?.kind ?? null;
}
