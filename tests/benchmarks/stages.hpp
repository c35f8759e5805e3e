#pragma once

#include <functional>
#include <string>

/// Work of a real library, by its name. Each call handles the next of 64 different requests.
std::function<void()> make_stage(const std::string& name);
