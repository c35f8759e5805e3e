#pragma once

namespace rib {  // not nested in one line, for C++11
namespace detail {

/// Raised with every change to the SDK that would break a C++ plug-in or a suite which is already built.
constexpr int sdk_revision = 4;

}  // namespace detail
}  // namespace rib
