rib_library(run
  SOURCES batch.cpp describe.cpp estimate.cpp job.cpp kept_state.cpp progress.cpp schedule.cpp scratch.cpp shard.cpp
          slurm.cpp stop_signals.cpp store_lock.cpp unit.cpp unit_buffer.cpp
  TIMED co_runner.cpp sampler.cpp worker.cpp
  USES sdk base platform counters plan store analysis
  LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
set_source_files_properties(describe.cpp PROPERTIES COMPILE_DEFINITIONS RIB_VERSION="${PROJECT_VERSION}")
