# Makes the target libcsv, if that library is there. It is under the LGPL, so only the shared one
# is linked, which a user can replace.

# Copies the library into a wheel's `folder`, with the notice and the text that its licence asks for.
function(install_libcsv folder)
  if(NOT TARGET libcsv)
    return()
  endif()
  find_file(QSHARD_LIBCSV_LICENSE NAMES LGPL-2.1 COPYING.LESSER NO_DEFAULT_PATH
            PATHS /usr/share/common-licenses /usr/share/licenses/libcsv /usr/share/doc/libcsv)
  if(NOT QSHARD_LIBCSV_LICENSE)
    message(WARNING "The wheel will need the system's libcsv: to carry a copy, set "
                    "QSHARD_LIBCSV_LICENSE to a file with the LGPL 2.1")
    return()
  endif()
  file(REAL_PATH ${QSHARD_LIBCSV_LIBRARY} library)
  install(FILES ${library} DESTINATION ${folder} RENAME libcsv.so.3)
  install(FILES ${QSHARD_LIBCSV_LICENSE} DESTINATION ${folder}/libcsv RENAME LICENSE.txt)
  install(FILES ${PROJECT_SOURCE_DIR}/python/libcsv-notice.txt DESTINATION ${folder}/libcsv
          RENAME NOTICE.txt)
endfunction()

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
