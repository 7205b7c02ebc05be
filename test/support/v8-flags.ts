/**
 * V8 spends spare cores on compiling and on collecting garbage, and the tests leave none spare.
 * With these it optimises only code that is very hot. Later versions than Node 20's refuse the last flag.
 */
export const V8_FLAGS = [
  '--liftoff-only',
  '--single-threaded-gc',
  '--no-flush-bytecode',
  '--no-memory-reducer',
  ...(process.versions.v8.startsWith('11.') ? ['--interrupt-budget=1500000'] : []),
];
