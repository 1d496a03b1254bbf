# What `cmake --install` and the .deb hold. The C++ SDK's rules are in runtime/components/plugin.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS stormlite)
set(schema ${CMAKE_CURRENT_BINARY_DIR}/topology.schema.json)
# After `sudo cmake --install`, these two are root's, and the build's owner can remove them but not write to them.
install(CODE "file(REMOVE [[${schema}]] [[${PROJECT_BINARY_DIR}/install_manifest.txt]])")
install(CODE "execute_process(COMMAND [[$<TARGET_FILE:stormlite>]] components --schema COMMAND_ERROR_IS_FATAL ANY
                              OUTPUT_FILE [[${schema}]])")
install(FILES ${schema} DESTINATION ${data}/stormlite)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/sdk/python DESTINATION ${data}/stormlite
  REGEX "/(__pycache__|[.][a-z]+_cache)$" EXCLUDE)

# Laid out as in the checkout, so that the links between them hold.
install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
foreach(file ${example_files})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
endforeach()
# The licences of the web page's libraries, which are in the binary.
foreach(package libjs-chart.js python3-xstatic-dagre)
  install(FILES /usr/share/doc/${package}/copyright TYPE DOC RENAME copyright.${package} OPTIONAL)
endforeach()

install(FILES completion/stormlite.bash DESTINATION ${data}/bash-completion/completions RENAME stormlite)
install(FILES completion/stormlite.fish DESTINATION ${data}/fish/vendor_completions.d)
# Debian's zsh looks in one folder under /usr, and in another under /usr/local.
install(CODE "set(folder site-functions)
              if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
                set(folder vendor-completions)
              endif()
              file(INSTALL [[${CMAKE_CURRENT_SOURCE_DIR}/completion/stormlite.zsh]]
                   DESTINATION \${CMAKE_INSTALL_PREFIX}/${data}/zsh/\${folder} RENAME _stormlite)")

install(FILES systemd/stormlite@.service DESTINATION lib/systemd/system)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME stormlite.conf)
install(FILES systemd/tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME stormlite.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "stormlite maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "stream processor with record-level fault tolerance, in one binary")
set(CPACK_PACKAGE_DESCRIPTION "It runs a topology of spouts and bolts on one machine, replays whatever fails,
and gives exact results however often its processes are killed.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, cmake, libboost1.81-dev, libxxhash-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/debian/depends.cmake)
include(CPack)
