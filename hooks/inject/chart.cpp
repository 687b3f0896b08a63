#include "inject/chart.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "cluster/target.hpp"
#include "inject/template.hpp"

namespace hosthook::inject {
namespace {

/// The hook learns its release from the live objects, and Helm puts an object that names no namespace in the
/// release's. The last two spare us the functions that only they would need.
constexpr const char* kOverrides = R"(
{{ define "hosthook.release" }}{{ end }}
{{ define "hosthook.releaseNamespace" }}{{ end }}
{{ define "hosthook.namespace" }}{{ .namespace }}{{ end }}
{{ define "hosthook.reportName" }}{{ .reportName }}{{ end }}
{{ define "hosthook.recipe" }}{{ include "hosthook.literal" .Values.recipe }}{{ end }}
)";

Templates load() {
  Templates templates;
  for (const auto& [name, text] : std::map<std::string, std::string_view>{
#include "templates.inc"
       }) {
    templates.add(name, text);
  }
  templates.add("overrides", kOverrides);
  return templates;
}

}  // namespace

Rendered render_chart(const Json& values, const std::string& in, const std::string& home) {
  static const Templates templates = load();
  const std::string name = string_at(values, "name");
  const Json own{{"Values", values},
                 {"Release", {{"Name", cluster::slug(name)}, {"Namespace", home}}},
                 {"Chart", {{"AppVersion", HOSTHOOK_VERSION}}},
                 {"namespace", in},
                 {"reportName", cluster::record_name(name)}};
  const Json parent{{"Subcharts", {{"hosthook", own}}}};
  const auto render = [](const char* what, const Json& dot) {
    return boost::trim_copy(templates.render(what, dot));
  };

  Rendered rendered{.containers = render("hosthook.initContainers", parent),
                    .volumes = render("hosthook.volumes", parent)};
  for (const char* file : {"rbac", "pre-delete"}) {
    if (const std::string text = render(file, own); !text.empty()) rendered.objects += "---\n" + text + '\n';
  }
  return rendered;
}

}  // namespace hosthook::inject
