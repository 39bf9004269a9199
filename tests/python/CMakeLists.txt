# The Python package as this build has it. Its interpreter needs what requirements.txt lists.
find_package(Python REQUIRED COMPONENTS Interpreter)

function(add_pytest_run name marks)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider -m ${marks}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
               PYTHONPATH=${PROJECT_BINARY_DIR}/python ${cache_environment})
endfunction()

add_pytest_run(python "not packaging")
set_property(TEST python PROPERTY COST 1000) # it is much the longest, so it starts first
add_pytest_run(python.packaging packaging)
