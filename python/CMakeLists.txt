# Builds the extension module, and lays out the package for a wheel or for use from the build.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# The stable ABI lets one wheel serve every later Python.
add_library(qshard_native MODULE
            native/circuit.c native/errors.c native/module.c native/noise.c native/operations.c
            native/qasm.c native/run.c native/simulator.c native/xla.c)
target_compile_definitions(qshard_native PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(qshard_native PRIVATE qshard::qshard Python::Module Threads::Threads m)
set(package ${CMAKE_CURRENT_BINARY_DIR}/qshard)
set_target_properties(qshard_native PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                                               LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # A wheel cannot hold links, so the library is one file under its soname.
  set_property(TARGET qshard PROPERTY VERSION)
  set_target_properties(qshard_native qshard_cli PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS qshard LIBRARY DESTINATION qshard NAMELINK_SKIP)
  install(TARGETS qshard_native qshard_cli DESTINATION qshard)
  install_libcsv(qshard)
  install_libgomp(qshard qshard)
else()
  # Symbolic links to the sources complete the package, so that build/python can go on PYTHONPATH.
  file(GLOB stale ${package}/*)
  list(FILTER stale EXCLUDE REGEX "\\.so$")
  file(REMOVE_RECURSE ${package}/qshard ${stale})
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS qshard/*)
  list(FILTER sources EXCLUDE REGEX "__pycache__$")
  foreach(source IN LISTS sources ITEMS ${PROJECT_BINARY_DIR}/qshard)
    get_filename_component(name ${source} NAME)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
  # PennyLane finds the devices by the entry points that pyproject.toml declares.
  file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml entries REGEX "^\"qshard\\.[a-z]+\" =")
  list(JOIN entries "\n" entries)
  string(REPLACE "\"" "" entries "${entries}")
  set(metadata ${CMAKE_CURRENT_BINARY_DIR}/qshard.dist-info)
  file(WRITE ${metadata}/METADATA "Name: qshard\nVersion: ${PROJECT_VERSION}\n")
  file(WRITE ${metadata}/entry_points.txt "[pennylane.plugins]\n${entries}\n")
endif()
