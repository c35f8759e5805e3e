rib_library(run
  SOURCES batch.cpp describe.cpp estimate.cpp kept_state.cpp progress.cpp schedule.cpp
          shard.cpp slurm.cpp stop_signals.cpp store_lock.cpp worker.cpp
  USES sdk base platform counters build plan program runtime store)
set_target_properties(rib_run PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
set_source_files_properties(describe.cpp PROPERTIES COMPILE_DEFINITIONS RIB_VERSION="${PROJECT_VERSION}")
