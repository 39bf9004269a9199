target_sources(qshard_core PRIVATE
  base/array.c base/error.c base/library.c
  circuit/angles.c circuit/calls.c circuit/circuit.c circuit/gates.c circuit/outputs.c
  circuit/pauli.c
  compile/compile.c compile/fuse.c compile/lower.c compile/order.c compile/record.c
  compile/schedule.c
  run/batch.c run/choose.c run/registry.c run/simulator.c run/split.c)
