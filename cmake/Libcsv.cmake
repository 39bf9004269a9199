# Makes the target libcsv, if that library is there. It is under the LGPL, so only the shared one
# is linked, which a user can replace.
if(NOT QSHARD_LIBCSV)
  message(STATUS "The command will not read CSV: QSHARD_LIBCSV is off")
  return()
endif()

find_path(QSHARD_LIBCSV_INCLUDE_DIR csv.h)
find_library(QSHARD_LIBCSV_LIBRARY libcsv.so)
if(NOT QSHARD_LIBCSV_INCLUDE_DIR OR NOT QSHARD_LIBCSV_LIBRARY)
  message(STATUS "The command will not read CSV: install libcsv-dev, or set "
                 "QSHARD_LIBCSV_INCLUDE_DIR and QSHARD_LIBCSV_LIBRARY")
  return()
endif()

add_library(libcsv SHARED IMPORTED GLOBAL)
set_target_properties(libcsv PROPERTIES IMPORTED_LOCATION ${QSHARD_LIBCSV_LIBRARY}
                                        INTERFACE_INCLUDE_DIRECTORIES ${QSHARD_LIBCSV_INCLUDE_DIR})
