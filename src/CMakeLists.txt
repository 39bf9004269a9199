target_sources(qshard_core PRIVATE
  base/array.c base/cgroup.c base/error.c base/fork.c base/helper.c base/library.c base/memory.c
  base/openmp.c base/openmp_choice.c base/reals.c base/signals.c base/statistics.c base/threads.c
  circuit/angles.c circuit/calls.c circuit/circuit.c circuit/gates.c circuit/givens.c
  circuit/outputs.c circuit/pauli.c circuit/row_rules.c circuit/starts.c circuit/unitaries.c
  circuit/channels.c circuit/kraus.c circuit/matrix_calls.c circuit/operations.c circuit/wire_list.c
  circuit/expand_outputs.c
  compile/angle_program.c compile/compile.c compile/edges.c compile/fuse.c
  compile/linear.c compile/linear_cost.c compile/linear_cut.c compile/lower.c
  compile/matrices.c compile/ops.c compile/order.c compile/outputs.c compile/picker.c compile/place.c
  compile/prune.c compile/real.c compile/step_angle.c compile/tile.c
  compile/tile_ops.c compile/tile_terms.c
  compile/angle_writer.c compile/mixed/basis.c compile/mixed/channels.c compile/mixed/compile.c
  compile/mixed/dense.c compile/mixed/formulas.c compile/mixed/fuse.c compile/mixed/guards.c
  compile/mixed/linearity.c compile/mixed/lower.c compile/mixed/matrices.c
  compile/mixed/matrix_calls.c compile/mixed/outputs.c
  compile/mixed/placement.c compile/mixed/readouts.c compile/mixed/segments.c compile/mixed/steps.c
  compile/mixed/choice.c compile/mixed/tables.c compile/mixed/tensors.c
  device/account.c device/cap.c device/idle.c device/kept.c device/linear_switch.c
  device/slice.c device/tile_limit.c
  qasm/angle_type.c qasm/lexer.c qasm/limits.c qasm/numbers.c qasm/symbols.c qasm/value.c
  qasm/eval/cases.c qasm/eval/deferral.c qasm/eval/dense.c qasm/eval/diagonalise.c
  qasm/eval/evaluate.c qasm/eval/execute.c
  qasm/eval/gate_call.c qasm/eval/power.c qasm/eval/reuse.c
  qasm/eval/rewrite.c qasm/eval/wires.c qasm/parse/call.c
  qasm/parse/columns.c qasm/parse/cost.c qasm/parse/declaration.c qasm/parse/definition.c
  qasm/parse/expression.c qasm/parse/operation.c qasm/parse/pragma.c qasm/parse/prelude.c
  qasm/parse/read.c qasm/parse/statement.c qasm/parse/tokens.c qasm/write/angle.c qasm/write/gate.c
  qasm/write/names.c qasm/write/text.c qasm/write/write.c
  tangent/gates.c tangent/nodes.c tangent/outputs.c tangent/scales.c tangent/slopes.c
  tangent/starts.c tangent/tangent.c split/tangent_call.c
  simulator/footprint.c simulator/jacobian.c simulator/peak_rate.c simulator/pool.c
  simulator/simulator.c
  split/auto.c split/batch.c split/choose.c split/chunk_pipeline.c split/exec_context.c
  split/finite.c split/host_threads.c split/profile.c split/queued_call.c split/rank.c
  split/registry.c split/report.c split/shares.c split/split.c split/staged_call.c split/trial.c
  split/work_queue.c split/worker.c)
