#include "trashers/stream/passes.hpp"

namespace rib {

StreamPass widest_stream_pass(bool writes) { return narrow_stream_pass(writes); }

}  // namespace rib
