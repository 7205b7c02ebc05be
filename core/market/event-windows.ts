import { InputError } from '../errors.ts';

/** Trading days, counted from the `reaction` day. Both ends are included. */
export interface Window {
  from: number;
  to: number;
}

export const WINDOW_LIMITS = { day: 250, count: 12 };

export const ABNORMAL_MODELS = ['benchmark', 'market-model', 'factors'] as const;
export type AbnormalModel = (typeof ABNORMAL_MODELS)[number];

/** Every study with windows has these columns too. They use no day from day 0 on. */
export const CONTROLS = ['momentum', 'volatility', 'beta'] as const;

export interface FactorFile {
  name: string;
  /** The month of CRSP's data, such as `202605`, where the file tells it. */
  vintage: string | null;
  written_in: 'percent' | 'decimals';
}

/** Daily factor returns as decimals, each with a value or null for every date. */
export interface Factors {
  files: FactorFile[];
  /** Of the numbers alone, so that a copy in another format has the same. */
  hash: string;
  dates: string[];
  riskFree: (number | null)[];
  returns: Record<string, (number | null)[]>;
}

/** What a user asks for, and a run keeps. */
export interface WindowChoice {
  windows?: Window[] | undefined;
  abnormal?: AbnormalModel | undefined;
  factors?: Factors | undefined;
}

/** `factors` is there exactly when the model uses it. */
export interface WindowPlan extends WindowChoice {
  windows: Window[];
  abnormal: AbnormalModel;
}

export type WindowName = `car_${string}`;

export function windowName({ from, to }: Window): WindowName {
  return `car_${from}_${to}`.replaceAll('-', 'm') as WindowName;
}

export function lengthOf({ from, to }: Window): number {
  return to - from + 1;
}

/** From `2:20`, `-5:-1` or `m5:m1`. Undefined for any other text, and past the limits. */
export function parseWindow(text: string): Window | undefined {
  const [, ...ends] = /^([-+m]?\d+):([-+m]?\d+)$/.exec(text) ?? [];
  const [from = Number.NaN, to = Number.NaN] = ends.map((end) => Number(end.replace('m', '-')) || 0);
  return -WINDOW_LIMITS.day <= from && from <= to && to <= WINDOW_LIMITS.day ? { from, to } : undefined;
}

/** The window of a target such as `car_2_20`. Undefined for any other name. */
export function windowNamed(name: string): Window | undefined {
  const window = name.startsWith('car_') ? parseWindow(name.slice(4).replace('_', ':')) : undefined;
  return window && windowName(window) === name ? window : undefined;
}

/** The days of a column such as `car_2_20` or `vol_m5_m1`, also where a user's own was renamed for having that name. */
export function windowOfColumn(name: string): Window | undefined {
  const [, ...ends] = /^(?:car|vol)_(m?\d+)_(m?\d+)(?:_input|_control)*$/i.exec(name) ?? [];
  const [from, to] = ends.map((end) => Number(end.replace(/m/i, '-')));
  return from !== undefined && to !== undefined && from <= to ? { from, to } : undefined;
}

/** What was chosen before, wherever `given` is silent. */
export function choiceWith(stored: WindowChoice, given: WindowChoice): WindowChoice {
  const abnormal = given.abnormal ?? (given.factors ? 'factors' : stored.abnormal);
  const factors = given.factors ?? stored.factors;
  if (abnormal === 'factors' && !factors)
    throw new InputError(
      "--abnormal factors needs Ken French's daily factors; give his file with --factors.",
    );
  return { windows: given.windows ?? stored.windows, abnormal, factors };
}

/** A target's window is measured whether or not it was listed. Undefined if there is no window. */
export function planOf(choice: WindowChoice, target = ''): WindowPlan | undefined {
  const { abnormal = 'benchmark', factors } = choice;
  const asked = [choice.windows ?? [], windowNamed(target) ?? []].flat();
  const windows = [...new Map(asked.map((window) => [windowName(window), window])).values()];
  if (windows.length === 0) return undefined;
  return { windows, abnormal, factors: abnormal === 'factors' ? factors : undefined };
}

/** Equal for two choices that give a window the same numbers. */
export function modelKey({ abnormal = 'benchmark', factors }: WindowChoice): string {
  return abnormal === 'factors' ? `factors-${factors?.hash.slice(0, 12)}` : abnormal;
}

/** In the order of a row's measured values. */
export function windowColumnNames(plan: WindowPlan | undefined): string[] {
  if (!plan) return [];
  return [...plan.windows.map(windowName).flatMap((name) => [name, name.replace('car', 'vol')]), ...CONTROLS];
}
