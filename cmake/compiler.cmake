set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of the compiler's time goes on library headers, which files that are compiled together share.
option(CMAKE_UNITY_BUILD "Compile several files of a folder at once" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)

# An unoptimised harness would time itself, so a build is optimised unless the user says otherwise.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Timed sources are compiled alone, so that no neighbour changes their code. A debug build's times mean nothing.
string(COMPARE NOTEQUAL "${CMAKE_BUILD_TYPE}" Debug RIB_TIMED_ALONE)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast
                    -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough
                    # Designated initialisers leave members at their defaults on purpose.
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports an overlap inside std::string's own operator+ (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()
if(RIB_WERROR)
  add_compile_options(-Werror)
endif()

if(RIB_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Symbols are bound at load time; otherwise the first sample would pay for the binding.
add_link_options(-Wl,-z,now)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(RIB_ARCH x86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(RIB_ARCH aarch64)
else()
  message(FATAL_ERROR "RIB runs on x86-64 and AArch64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
