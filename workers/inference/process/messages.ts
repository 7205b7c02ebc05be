import type { InputOf, Operation } from './operations.ts';

/** The parent sends one request at a time, so no message needs an id. */
export interface Request<O extends Operation = Operation> {
  type: 'request';
  operation: O;
  input: InputOf<O>;
}

export type ToChild = Request | { type: 'cancel' };

export type ToParent =
  | { type: 'step' }
  | { type: 'result'; output: unknown }
  | { type: 'failure'; message: string; isInputError: boolean };
