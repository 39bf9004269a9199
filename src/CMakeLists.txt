target_sources(qshard_core PRIVATE
  base/array.c base/cgroup.c base/error.c base/fork.c base/helper.c base/library.c base/memory.c
  base/statistics.c base/reals.c
  base/openmp.c base/openmp_choice.c base/signals.c base/threads.c
  circuit/angles.c circuit/calls.c circuit/circuit.c circuit/gates.c circuit/givens.c
  circuit/outputs.c circuit/pauli.c circuit/start_rules.c circuit/starts.c circuit/unitaries.c
  circuit/wire_list.c
  compile/compile.c compile/fuse.c compile/lower.c compile/order.c
  compile/picker.c compile/place.c compile/prune.c compile/read.c compile/record.c
  compile/schedule.c compile/tile.c
  qasm/columns.c qasm/cost.c qasm/deferral.c qasm/dense.c qasm/evaluate.c qasm/execute.c
  qasm/lexer.c qasm/limits.c qasm/numbers.c qasm/parse_declaration.c qasm/parse_expression.c
  qasm/parse_operation.c qasm/parse_statement.c qasm/parse_tokens.c qasm/power.c qasm/read.c
  qasm/rewrite.c qasm/symbols.c qasm/value.c qasm/write.c qasm/write_angle.c
  qasm/angle_type.c qasm/parse_pragma.c qasm/prelude.c qasm/wires.c
  qasm/write_gate.c qasm/write_text.c
  run/auto.c run/batch.c run/cap.c run/choose.c run/crew.c run/feed.c run/finite.c run/idle.c
  run/jacobian.c run/rank.c
  run/pool.c run/registry.c run/report.c run/shares.c run/simulator.c run/slice.c run/split.c
  run/spread.c run/stage.c run/tile_limit.c run/worker.c)
