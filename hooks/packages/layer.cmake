hosthook_layer(pkgdb USES host manifest)
target_link_libraries(hosthook_lifecycle PUBLIC hosthook_pkgdb)
hosthook_layer(packages USES lifecycle)
target_link_libraries(hosthook_cli PUBLIC hosthook_packages)
