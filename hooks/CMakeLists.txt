set(json nlohmann_json::nlohmann_json)

hosthook_layer(base PRIVATE OpenSSL::Crypto dep::spdlog dep::yaml)
target_link_libraries(hosthook_base PUBLIC tl::expected dep::fmt ${json})

hosthook_layer(host USES base PRIVATE Boost::filesystem Threads::Threads)
hosthook_layer(http USES host PRIVATE dep::curl)

hosthook_layer(recipe USES base)
hosthook_embed_all(recipe manifests/recipes)
hosthook_layer(manifest USES base)
hosthook_layer(cni USES base)
hosthook_embed(cni manifests/plugins.json)
hosthook_layer(kube USES host http)
hosthook_layer(cri USES host http)
hosthook_layer(net USES host)
hosthook_layer(pkgdb USES host manifest PRIVATE dep::toml)

hosthook_layer(engine USES cri net host)
hosthook_layer(node USES cri host manifest cni PRIVATE dep::toml)
hosthook_embed(node manifests/layouts.json)

hosthook_layer(plan USES engine node kube pkgdb)
hosthook_layer(observe USES plan recipe)
hosthook_layer(commands USES observe)

hosthook_layer(doctor USES commands)
hosthook_layer(reset USES commands)
hosthook_layer(packages USES commands)
hosthook_layer(compare USES commands)
hosthook_embed(compare manifests/ordinary.json)

hosthook_layer(cluster USES doctor compare)
hosthook_embed(cluster manifests/virtual-nodes.json)
hosthook_layer(janitor USES cluster)

hosthook_layer(inject USES cluster PRIVATE dep::yaml)
hosthook_embed(inject charts/hosthook/values.yaml)
hosthook_embed(inject charts/hosthook/values.schema.json)

hosthook_layer(cli USES inject janitor packages reset PRIVATE CLI11::CLI11)

add_executable(hosthook cli/main.cpp)
target_link_libraries(hosthook PRIVATE hosthook_cli)
set_target_properties(hosthook PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(HOSTHOOK_STATIC)
  # Sorting puts functions that are alike side by side, so that the image compresses better.
  target_link_options(hosthook PRIVATE -static -s -Wl,--gc-sections -Wl,--sort-section=name)
endif()
install(TARGETS hosthook)
