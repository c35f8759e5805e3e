#include "trashers/stream/passes.hpp"

namespace rib {

StreamPass widest_stream_pass(bool writes) {
  return writes ? stream_rounds<NarrowVector, true> : stream_rounds<NarrowVector, false>;
}

}  // namespace rib
