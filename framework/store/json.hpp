#pragma once

// The store's JSON columns.

#include <span>
#include <string>
#include <vector>

#include "store/profile_records.hpp"
#include "store/records.hpp"

namespace rib {

std::string machine_to_json(const MachineRecord& machine);
void machine_from_json(const std::string& text, MachineRecord& machine);

std::string builds_to_json(const std::vector<BuildRecord>& builds);
std::vector<BuildRecord> builds_from_json(const std::string& text);

std::string definition_to_json(const ExperimentRecord& experiment);
void definition_from_json(const std::string& text, ExperimentRecord& experiment);

std::string parameters_to_json(std::span<const Column> columns, std::span<const Cell> cells);
std::vector<Cell> parameters_from_json(const std::string& text, std::span<const Column> columns);

std::string texts_to_json(const std::map<std::string, std::string>& texts);
std::map<std::string, std::string> texts_from_json(const std::string& text);

std::string answer_to_json(const AnswerRecord& answer);
void answer_from_json(const std::string& text, AnswerRecord& answer);

std::string profile_to_json(const ProfileRun& run);
void profile_from_json(const std::string& text, ProfileRun& run);

/// NaN is null.
std::string counts_to_json(const std::vector<double>& counts);
std::vector<double> counts_from_json(const std::string& text);

/// A JSON string, with its quotes. Bytes that are not UTF-8 are replaced.
std::string quote_json(const std::string& text);

}  // namespace rib
