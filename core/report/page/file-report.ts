import type { Evaluation } from '../../evaluation/evaluation.ts';
import { liveTable } from '../exploratory-blocks.ts';
import { counted } from '../numbers.ts';
import { coefficientTables, resultBlocks, splitTable } from '../tables.ts';
import { choiceStatement } from '../verdict-statements.ts';
import { block, type ReportSection, renderPage, tradingSection, uncertaintySection } from './report.ts';

/** The report of a judgments file, which has no texts, prompts or unscored rows, and may not name its models. */
export function renderFileReport(file: string, evaluation: Evaluation, notices: string[]): string {
  const { rows, reasons } = evaluation;
  const tables = [rows.labelled > 0 ? splitTable(evaluation) : null, ...resultBlocks(evaluation)];
  const fits = [reasons.no_aggregator, choiceStatement(evaluation), ...coefficientTables(evaluation)];
  const live = liveTable(evaluation);
  const exploratory = [
    { id: 'results', title: "The paper's tables", body: tables.map(block) },
    { id: 'uncertainty', title: 'Could it be luck?', body: uncertaintySection(evaluation, {}) },
    { id: 'trading', title: 'Could it be traded?', body: tradingSection(evaluation) },
    ...(live ? [{ id: 'live', title: 'Live record', body: block(live) }] : []),
  ].map((section): ReportSection => ({ ...section, exploratory: true }));
  const lead = `${counted(rows.scored, 'row')} of judgments from ${file}, which does not say how they were made. Up means that its return is above 0.`;
  return renderPage(evaluation, { notices, lead: block(lead) }, [
    ...exploratory,
    { id: 'aggregator', title: 'How the answers are combined', body: fits.map(block) },
  ]);
}
