const IN_NODE_20 = [
  '--interrupt-budget=1500000',
  '--liftoff-only',
  '--no-flush-bytecode',
  '--no-memory-reducer',
  '--single-threaded-gc',
];

/**
 * V8 spends spare cores on compiling and on collecting garbage, and the tests leave none spare. With these flags it
 * optimises only code that is very hot. Its flags change between versions, and one that it does not know stops Node.
 */
export const V8_FLAGS = process.versions.node.startsWith('20.') ? IN_NODE_20 : [];
