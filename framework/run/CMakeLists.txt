rib_library(run
  SOURCES batch.cpp co_runner.cpp describe.cpp estimate.cpp job.cpp kept_state.cpp progress.cpp sampler.cpp
          schedule.cpp scratch.cpp shard.cpp slurm.cpp stop_signals.cpp store_lock.cpp unit.cpp unit_buffer.cpp worker.cpp
  USES sdk base platform plan store analysis
  LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
set_source_files_properties(describe.cpp PROPERTIES COMPILE_DEFINITIONS RIB_VERSION="${PROJECT_VERSION}")
