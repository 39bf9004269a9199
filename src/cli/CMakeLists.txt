include(${PROJECT_SOURCE_DIR}/cmake/Libcsv.cmake)

# Reading tables needs no simulator, so the fuzzers link it alone.
add_library(qshard_cli_tables STATIC
    table/buffer.c table/names.c table/npy_header.c table/npy_reader.c table/number.c
    table/source.c table/table.c table/text.c)
target_include_directories(qshard_cli_tables PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(qshard_cli_tables PUBLIC m)
if(TARGET libcsv)
  target_sources(qshard_cli_tables PRIVATE
      table/column.c table/csv_reader.c table/decimal_mark.c table/first_rows.c table/layout.c
      table/records.c table/row_filter.c table/row_names.c)
  target_link_libraries(qshard_cli_tables PUBLIC libcsv)
else()
  target_sources(qshard_cli_tables PRIVATE table/no_csv_reader.c)
endif()

# Everything but main is a library, which bench/ reuses and tests/programs links with its spy.
add_library(qshard_cli_parts STATIC
    arguments.c devices.c failure.c help.c inventory.c json.c model.c
    bench/agreement.c bench/bench.c bench/contenders.c bench/measure.c bench/print.c
    bench/report.c bench/step.c bench/workload.c
    stream/budget.c stream/csv_writer.c stream/data_reader.c stream/destination.c stream/digits.c
    stream/npy_writer.c stream/output_layout.c stream/pipeline.c stream/progress.c stream/roles.c
    stream/row_block.c stream/run.c)
target_link_libraries(qshard_cli_parts PUBLIC qshard_cli_tables qshard::qshard Threads::Threads)

add_executable(qshard_cli main.c)
target_link_libraries(qshard_cli PRIVATE qshard_cli_parts)
set_target_properties(qshard_cli PROPERTIES OUTPUT_NAME qshard
                                            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
