# Makes the private copy of GNU's OpenMP runtime that src/base/openmp.h explains, beside the library.
# The copy needs a soname of its own, or the loader would hand it to PyTorch in place of PyTorch's.
# The new name is as long as the old, so replacing the text leaves the file's layout as it is.
set(private_openmp_name libqomp.so.1)
set(private_openmp ${PROJECT_BINARY_DIR}/${private_openmp_name})

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libgomp.so
                OUTPUT_VARIABLE compilers_libgomp OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(compilers_folder "${compilers_libgomp}" DIRECTORY)
find_library(QSHARD_LIBGOMP NAMES libgomp.so.1 libgomp.so NAMES_PER_DIR HINTS ${compilers_folder})
if(NOT QSHARD_LIBGOMP)
  message(FATAL_ERROR "qshard needs libgomp, which comes with GCC: install gcc, or set "
                      "QSHARD_LIBGOMP to that library")
endif()

add_custom_command(
  OUTPUT ${private_openmp}
  COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C sed "s/libgomp[.]so[.]1/${private_openmp_name}/g"
          ${QSHARD_LIBGOMP} > ${private_openmp}
  DEPENDS ${QSHARD_LIBGOMP} COMMENT "Copying libgomp" VERBATIM)
add_custom_target(qshard_openmp DEPENDS ${private_openmp})
add_dependencies(qshard_core qshard_openmp)
target_compile_definitions(qshard_core PRIVATE QS_PRIVATE_OPENMP="${private_openmp_name}")

# Installs the copy in the library's `folder`, and the notice that its licence asks for.
function(install_libgomp folder notice_folder)
  install(PROGRAMS ${private_openmp} DESTINATION ${folder})
  install(FILES ${PROJECT_SOURCE_DIR}/cmake/libgomp-notice.txt DESTINATION ${notice_folder})
endfunction()
