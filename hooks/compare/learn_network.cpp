// New links, routes, rules and sets. An uninstall's own matching decides what a claim would take.

#include <algorithm>
#include <cctype>

#include <nlohmann/json.hpp>

#include "compare/learn.hpp"
#include "compare/ordinary.hpp"
#include "net/network.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::compare {
namespace {

namespace kinds = claim_kinds;

constexpr const char* kMainTable = "254";
constexpr std::size_t kShortestHash = 8;
constexpr std::size_t kLongestNumber = 10;

/// The parts that some items were made of, without the means to remove them.
std::vector<net::Part> parts_of(const std::map<Object, Item>& items) {
  std::vector<net::Part> parts;
  for (const auto& [object, item] : items) {
    if (object.kind == kinds::kChain || object.kind == kinds::kFirewallRule) {
      if (auto part = net::firewall_part_named(object)) parts.push_back(*std::move(part));
    } else if (object.kind != kFile && object.kind != kSysctl) {
      parts.push_back({.object = object,
                       .fields = {item.facts.begin(), item.facts.end()},
                       .vital = item.vital ? "the node depends on it" : ""});
      parts.back().fields.emplace("name", item.fact("ownName"));
    }
  }
  return parts;
}

/// The claims of the built-in products that have a link or a chain on the node.
std::vector<NetworkClaim> claims_of_products_among(const std::vector<net::Part>& parts,
                                                   const NodeState& state) {
  std::vector<NetworkClaim> all;
  for (const Recipe& product : built_in_recipes(
           {.bin_dir = state.bin_dir, .net_dir = state.net_dir, .kubelet_dir = state.kubelet_dir})) {
    const std::vector<NetworkClaim> claims = product.node_claims();
    const auto is_its = [&](const net::Part& part) {
      return (part.object.kind == kinds::kLink || part.object.kind == kinds::kChain) &&
             net::is_named_by(part, claims);
    };
    if (std::ranges::any_of(parts, is_its)) all.insert(all.end(), claims.begin(), claims.end());
  }
  return all;
}

/// A name that ends in a hash differs from node to node.
std::string pattern_for(const std::string& name) {
  const std::size_t start = name.find_last_not_of("0123456789abcdefABCDEF") + 1;
  const bool is_a_hash = start > 2 && name.size() - start >= kShortestHash &&
                         std::isalnum(static_cast<unsigned char>(name[start - 1])) == 0;
  return is_a_hash ? name.substr(0, start) + std::string(name.size() - start, '%') : name;
}

/// The claims that could name a part, the plainest first.
std::vector<NetworkClaim> candidates_for(const net::Part& part) {
  const std::string& kind = part.object.kind;
  const auto field = [&](const char* name) {
    return std::pair<const std::string, std::string>{name, part.field(name)};
  };
  std::vector<std::map<std::string, std::string>> forms;
  const bool has_own_table = field("table").second != kMainTable;
  if (kind == kinds::kRoute) {
    if (has_own_table) forms.push_back({field("table")});
    if (!is_shared("route-protocol", field("protocol").second))
      forms.push_back({field("table"), field("protocol")});
  } else if (kind == kinds::kRoutingRule) {
    if (has_own_table) forms.push_back({field("table")});
    forms.push_back({field("table"), field("priority"), field("mark")});
  } else if (const auto [key, text] = field(kind == kinds::kFirewallRule ? "comment" : "name");
             text.find_first_of("*#%\\") == std::string::npos) {
    for (const std::string& pattern : {kind == kinds::kFirewallRule ? text : pattern_for(text), text}) {
      forms.push_back({{key, pattern}});
      if (kind == kinds::kLink) forms.back().insert(field("type"));
    }
  }
  std::vector<NetworkClaim> claims;
  for (auto& fields : forms) {
    if (NetworkClaim claim{.kind = kind, .fields = std::move(fields)}; check_claim(claim))
      claims.push_back(claim);
  }
  return claims;
}

class NetworkLearner {
 public:
  NetworkLearner(const NodeState& before, const NodeState& after, Lesson& lesson)
      : lesson_{&lesson},
        now_{.parts = parts_of(after.items)},
        others_{parts_of(before.items)},
        earlier_products_{claims_of_products_among(others_, before)} {
    std::ranges::move(parts_of(before.samples), std::back_inserter(others_));
    for (const net::Part& part : now_.parts) {
      if (before.find(part.object) == nullptr && !may_be_claimed(part)) others_.push_back(part);
    }
  }

  void run(const std::vector<Difference>& differences) {
    std::set<Object> appeared;
    for (const auto& [object, before, after] : differences) {
      if (before == nullptr) appeared.insert(object);
      if (before != nullptr) {
        lesson_->leave_out(label_of(object),
                           after == nullptr ? "it has gone, and a recipe cannot bring it back"
                                            : "it was there before, and a recipe cannot undo its change");
      }
    }
    for (const net::Part& part : now_.parts) {
      if (appeared.erase(part.object) != 0) new_.push_back(&part);
    }
    for (const Object& object : appeared)
      lesson_->leave_out(label_of(object), "a recipe has no way to name it");
    // Most routes and rules go with a link, chain or set, and need no claim of their own.
    claim_the_rest(
        [](const std::string& kind) { return kind != kinds::kRoute && kind != kinds::kFirewallRule; });
    claim_the_rest([](const std::string& /*kind*/) { return true; });
    for (const net::Part* part : new_) lesson_->leave_out(label_of(part->object), why_left_out(*part));
  }

 private:
  static bool is_shared_part(const net::Part& part) {
    const auto* spot = std::get_if<net::FirewallSpot>(&part.handle);
    if (spot == nullptr) return is_shared(part.object.kind, part.object.name);
    return is_shared(kinds::kChain, spot->chain) || is_shared(kinds::kChain, spot->target);
  }

  [[nodiscard]] bool may_be_claimed(const net::Part& part) const {
    return part.vital.empty() && !is_shared_part(part) && !net::is_named_by(part, earlier_products_);
  }

  [[nodiscard]] const char* why_left_out(const net::Part& part) const {
    if (!part.vital.empty()) return "the node depends on it";
    if (!may_be_claimed(part)) return "Kubernetes, the kernel or another product may have made it";
    if (!candidates_for(part).empty())
      return "a recipe that named it would also remove something that was there before";
    return part.object.kind == kinds::kFirewallRule
               ? "it has no comment that a recipe could name it by"
               : "a recipe cannot name it without naming other things too";
  }

  [[nodiscard]] bool spares_others(const NetworkClaim& claim) const {
    const std::vector claims{claim};
    return std::ranges::none_of(others_, [&](const net::Part& part) {
      return net::is_named_by(part, claims) ||
             (part.object.kind == kinds::kFirewallRule && net::refers_to_any(part, claims));
    });
  }

  void claim(const net::Part& part) {
    for (const NetworkClaim& claim : candidates_for(part)) {
      if (claims_.contains(claim)) return;
      if (!spares_others(claim)) continue;
      claims_.insert(claim);
      const ClaimForm& form = *std::ranges::find(claim_forms(), claim.kind, &ClaimForm::kind);
      Json entry;
      for (const std::string_view field : form.fields) {
        const auto given = claim.fields.find(std::string{field});
        if (given == claim.fields.end()) continue;
        const auto& [key, text] = *given;
        entry[key] = form.numeric && text.size() <= kLongestNumber ? Json(std::stoull(text)) : Json(text);
      }
      const bool is_only_text = !form.numeric && entry.size() == 1;
      return lesson_->claim("/network/" + std::string{form.key}, is_only_text ? entry.front() : entry,
                            label_of(part.object));
    }
  }

  /// Afterwards `new_` has only the parts that an uninstall would still leave.
  void claim_the_rest(bool (*is_its_turn)(const std::string& kind)) {
    for (const net::Part* part : new_) {
      if (is_its_turn(part->object.kind) && may_be_claimed(*part)) claim(*part);
    }
    const std::vector<NetworkClaim> claims{claims_.begin(), claims_.end()};
    std::vector<const net::Part*> going = now_.claimed_by(claims);
    now_.add_dependent_rules(going, claims);
    std::set<Object> gone;
    for (const net::Part* part : going) gone.insert(part->object);
    std::erase_if(new_, [&](const net::Part* part) {
      return gone.contains(part->object) || gone.contains(holder_of(*part));
    });
  }

  /// The chain that a rule is in, or the link that a route leads through.
  static Object holder_of(const net::Part& part) {
    if (const auto* spot = std::get_if<net::FirewallSpot>(&part.handle))
      return {.kind = kinds::kChain, .name = spot->program + ' ' + spot->table + ' ' + spot->chain};
    const auto link = part.fields.find("link");
    return {.kind = kinds::kLink, .name = link != part.fields.end() ? link->second : ""};
  }

  Lesson* lesson_;
  net::Network now_;
  std::vector<net::Part> others_;  ///< What no claim may take.
  std::vector<NetworkClaim> earlier_products_;
  std::vector<const net::Part*> new_;
  std::set<NetworkClaim> claims_;
};

}  // namespace

void learn_network(const NodeState& before, const NodeState& after,
                   const std::vector<Difference>& differences, Lesson& lesson) {
  NetworkLearner{before, after, lesson}.run(differences);
}

}  // namespace hosthook::compare
