// Turns plain structs into values and back, for saved state and control messages. A struct becomes its fields in
// order, without their names, so adding or moving a field of a stored struct changes the stored format.
//
// Supported: bool, integers, enums, double, std::string, durations, time points, optional, variant, pair, the standard
// containers, and aggregates of these. Any other type provides
//   void pack(TupleBuilder&) const;   and   static T unpack(Reader&);
#pragma once

#include <variant>

#include <boost/pfr/core.hpp>

#include "runtime/tuple/builder.hpp"

namespace stormlite {
namespace packing {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept PacksItself = requires(const T& object, TupleBuilder& to) { object.pack(to); };
template <class T>
concept Container = requires(T& container) { container.insert(container.end(), *container.begin()); };
template <class T>
concept DurationLike = requires { typename T::period; } && requires(T time) { time.count(); };
template <class T>
concept TimePointLike = requires(T time) { time.time_since_epoch(); };

}  // namespace packing

template <class T>
void pack(TupleBuilder& to, const T& object) {
  using namespace packing;
  if constexpr (PacksItself<T>) {
    object.pack(to);
  } else if constexpr (std::is_enum_v<T>) {
    to.add(static_cast<int64_t>(object));
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    to.add(object);
  } else if constexpr (DurationLike<T>) {
    to.add(object.count());
  } else if constexpr (TimePointLike<T>) {
    pack(to, object.time_since_epoch());
  } else if constexpr (is_a<T, std::optional>) {
    to.add(object.has_value());
    if (object) pack(to, *object);
  } else if constexpr (is_a<T, std::variant>) {
    to.add(object.index());
    std::visit([&](const auto& alternative) { pack(to, alternative); }, object);
  } else if constexpr (is_a<T, std::pair>) {
    pack(to, object.first);
    pack(to, object.second);
  } else if constexpr (Container<T>) {
    to.add(object.size());
    for (const auto& item : object) pack(to, item);
  } else {
    boost::pfr::for_each_field(object, [&](const auto& field) { pack(to, field); });
  }
}

// Throws Error on bytes that are not a T.
template <class T>
T unpack(Reader& from) {
  using namespace packing;
  if constexpr (PacksItself<T>) {
    return T::unpack(from);
  } else if constexpr (std::same_as<T, bool>) {
    return Value::decode(from).boolean();
  } else if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
    return static_cast<T>(Value::decode(from).integer());
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(Value::decode(from).real());
  } else if constexpr (std::same_as<T, std::string>) {
    return std::string(Value::decode(from).text());
  } else if constexpr (DurationLike<T>) {
    return T(unpack<typename T::rep>(from));
  } else if constexpr (TimePointLike<T>) {
    return T(unpack<typename T::duration>(from));
  } else if constexpr (is_a<T, std::optional>) {
    return unpack<bool>(from) ? T(unpack<typename T::value_type>(from)) : T();
  } else if constexpr (is_a<T, std::variant>) {
    const auto index = unpack<size_t>(from);
    if (index >= std::variant_size_v<T>) throw_malformed("an unknown kind of record");
    T variant;
    [&]<size_t... Each>(std::index_sequence<Each...>) {
      ((Each == index ? void(variant.template emplace<Each>(unpack<std::variant_alternative_t<Each, T>>(from)))
                      : void()),
       ...);
    }(std::make_index_sequence<std::variant_size_v<T>>());
    return variant;
  } else if constexpr (is_a<T, std::pair>) {
    return T{unpack<std::remove_const_t<typename T::first_type>>(from), unpack<typename T::second_type>(from)};
  } else if constexpr (Container<T>) {
    T container;
    for (auto left = unpack<size_t>(from); left > 0; --left)
      container.insert(container.end(), unpack<typename T::value_type>(from));
    return container;
  } else {
    T object{};
    boost::pfr::for_each_field(object, [&]<class Field>(Field& field) { field = unpack<Field>(from); });
    return object;
  }
}

template <class T>
std::string packed(const T& object) {
  TupleBuilder builder;
  pack(builder, object);
  return builder.str();
}

template <class T>
T unpacked(std::string_view bytes) {
  Reader reader(bytes);
  T object = unpack<T>(reader);
  if (!reader.done()) throw_malformed("bytes follow the end of a record");
  return object;
}

}  // namespace stormlite
