#include "inject/inject.hpp"

#include <nlohmann/json.hpp>

#include "base/yaml_text.hpp"
#include "inject/document.hpp"
#include "recipe/built_in.hpp"
#include "support/property.hpp"

namespace hosthook::inject {
namespace {

constexpr const char* kSet = R"(# A comment
kind: List
shared: &mounts
  - {name: cni-bin, hostPath: {path: /opt/cni/bin}}
items:
- kind: DaemonSet
  metadata: {name: net, namespace: "net"}
  spec:
    template:
      spec:
        initContainers: &containers
          - name: copy
            args: ['1', 2, "a: b"]
        containers: *containers
        volumes: *mounts
---
kind: ConfigMap
data:
  text: |
    one
)";

Request multus() {
  return {.recipe = {.origin = "multus", .text = std::string{built_in_texts().at("multus")}}};
}

std::string any_token() {
  return *rc::gen::element<std::string>("", " ", "\n", "\r\n", "\t", "-", "- ", ":", ": ", "? ", ",", "#",
                                        "[", "]", "{", "}", "\"", "'", "\\", "|", ">", "&a ", "*a", "*mounts",
                                        "!t ", "<<: ", "~", "\n---\n", "\n...\n", "%", "\ufeff", "\u0085",
                                        "\u2028", "$(A)", "{{ . }}");
}

TEST(Inject, ADamagedChartIsRefusedOrInjectedOnceAndForAll) {
  int accepted = 0;
  int refused = 0;
  EXPECT_TRUE(test::holds(200, [&] {
    std::string text = kSet;
    for (int left = *rc::gen::inRange(1, 4); left > 0; --left) {
      const std::size_t at =
          *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, text.size()));
      text.replace(at, *rc::gen::inRange<std::size_t>(0, 3), any_token());
    }
    const auto once = inject(text, multus());
    ++(once ? accepted : refused);
    if (!once) {
      RC_ASSERT(once.error().code == Errc::BadInput);
      return;
    }
    RC_ASSERT(once->manifests.find("hosthook-install") != std::string::npos);
    RC_ASSERT(inject(once->manifests, multus()).value().manifests == once->manifests);
  }));
  EXPECT_GT(accepted, 20);
  EXPECT_GT(refused, 20);
}

TEST(Inject, PiecesMakeUpTheStream) {
  EXPECT_TRUE(test::holds(300, [] {
    std::string text;
    for (int left = *rc::gen::inRange(0, 30); left > 0; --left) text += any_token();
    const auto pieces = split_documents(text);
    std::string joined;
    for (const std::string_view piece : pieces.value()) joined += piece;
    RC_ASSERT(joined == text);
  }));
}

TEST(Inject, ARepeatedKeysLastValueWinsAndOwnKeysBeatMergedOnes) {
  const auto document =
      parse_document("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3, x: '4'}");
  EXPECT_EQ(dump_json(yaml_to_json(yaml_at(document.value(), "/c"))), R"({"x":"4","y":1,"z":2})");
}

TEST(Inject, WhatIsWrittenReadsBackAsTheSameValue) {
  EXPECT_TRUE(test::holds(300, [] {
    std::string text;
    for (int left = *rc::gen::inRange(0, 4); left > 0; --left)
      text += *rc::gen::element<std::string>(any_token(), "a", "/", "--", "1", "e", "True", "null");
    Json value;
    value[text] = Json::array({text, Json::array({text, 1}), Json::object(), {{text, nullptr}}});
    RC_ASSERT(yaml_to_json(parse_document(block_yaml(value, 2)).value()) == value);
    RC_ASSERT(yaml_to_json(parse_document(flow_yaml(value)).value()) == value);
  }));
}

}  // namespace
}  // namespace hosthook::inject
