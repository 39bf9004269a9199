# What `cmake --install` gives. Installed files find each other by relative paths, so the prefix
# can be chosen at install time and moved afterwards.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/qshard)
set(staging_dir ${PROJECT_BINARY_DIR}/package)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET qshard_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(FILES include/qshard.h TYPE INCLUDE)
install(TARGETS qshard EXPORT qshard)
install_libgomp(${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_DOCDIR})
install(TARGETS qshard_cli)
install(FILES docs/qshard.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The library has no public dependency, so its exported target is the whole CMake package.
install(EXPORT qshard NAMESPACE qshard:: FILE qshardConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${staging_dir}/qshardConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staging_dir}/qshardConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/qshard.pc.in ${staging_dir}/qshard.pc @ONLY)
install(FILES ${staging_dir}/qshard.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
