// A Flux topology as it is put together. Flux describes Java objects: a class, and the calls that set one up.
#pragma once

#include <set>

#include "runtime/storm/export/yaml.hpp"
#include "runtime/topology/topology.hpp"

namespace stormlite::storm {

class FluxFile {
 public:
  // One of a bolt's inputs.
  struct Edge {
    std::string from;
    std::string stream;
    Grouping grouping;
    std::vector<std::string> fields;
  };

  // The topology's own components keep their names.
  explicit FluxFile(const Topology& topology);

  // For a component that the topology does not have: `wish`, or a name like it that is still free.
  std::string new_name(std::string wish);

  Json& config() { return document_["config"]; }
  // A subprocess. Each of `conf` is added to its configuration, and each of `env` to its environment.
  void add_shell(Section section, const std::string& name, size_t parallelism, const std::vector<std::string>& command,
                 const std::vector<Stream>& streams, const Json& conf, const Json& env = {});
  void add_kafka_spout(const std::string& name, const ComponentPlan& plan, Json properties, Duration commit_period);
  void add_kafka_bolt(const std::string& name, size_t parallelism, const std::string& topic, const Json& properties);
  void connect(const Edge& edge, const std::string& to);

  std::string yaml() const { return to_yaml(document_); }

 private:
  // Returns a reference to it.
  Json add_object(const std::string& name, const Json& object);
  void add_task(Section section, const std::string& name, size_t parallelism, const Json& object);

  Json document_;
  std::set<std::string> names_;
};

}  // namespace stormlite::storm
