# What `cmake --install` puts beside the binary. The deb, the rpm and the tarball are made of the same.

set(manual ${PROJECT_BINARY_DIR}/share)
set(generator ${PROJECT_SOURCE_DIR}/scripts/packaging/manual.py)
add_custom_command(OUTPUT ${manual}/man/man1/hosthook.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
  COMMAND ${generator} ${manual} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:hosthook>
  DEPENDS hosthook ${generator}
  COMMENT "Making the man pages and shell completions from --help")
add_custom_target(manual ALL DEPENDS ${manual}/man/man1/hosthook.1)

install(DIRECTORY ${manual}/man/ TYPE MAN)
install(DIRECTORY ${manual}/bash-completion ${manual}/fish ${manual}/zsh TYPE DATA)
install(DIRECTORY manifests/schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/hosthook)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE README.md TYPE DOC)
# Only a static binary contains its libraries, and scripts/build writes their notices.
install(FILES ${PROJECT_BINARY_DIR}/NOTICES TYPE DOC OPTIONAL)

# Under this name the binary is a plugin of kubectl's.
file(CREATE_LINK hosthook ${PROJECT_BINARY_DIR}/kubectl-hosthook SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-hosthook TYPE BIN)
