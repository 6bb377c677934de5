# The library dlo_generated: structs from proto/, and the files that the binary carries.
set(generated ${CMAKE_BINARY_DIR}/generated)
find_program(PROTOC protoc REQUIRED)
find_program(PROTOC_GEN_C protoc-gen-c REQUIRED)
find_path(PROTO_INCLUDE google/protobuf/timestamp.proto REQUIRED)

file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/proto proto/*.proto)
list(TRANSFORM protos PREPEND ${CMAKE_SOURCE_DIR}/proto/ OUTPUT_VARIABLE proto_paths)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto_paths})

# protobuf-c's options go on a copy, so that clients need none of its files. They drop the package
# from C names (Letter, not Dlo__V1__Letter) and give each "Any text" string a length.
set(c_options "import \"protobuf-c/protobuf-c.proto\";\noption (pb_c_file).const_strings = true;\n")
function(copy_proto_for_c source name c_package)
  file(READ ${source} text)
  string(REPLACE "; // Any text." " [(pb_c_field).string_as_bytes = true];" text "${text}")
  string(APPEND text "${c_options}")
  if(NOT c_package STREQUAL "KEEP")
    string(APPEND text "option (pb_c_file).c_package = \"\";\n")
  endif()
  file(WRITE ${generated}/proto/${name}.new "${text}")
  file(COPY_FILE ${generated}/proto/${name}.new ${generated}/proto/${name} ONLY_IF_DIFFERENT)
endfunction()

foreach(name ${protos})
  if(name MATCHES "^dlo/")
    copy_proto_for_c(${CMAKE_SOURCE_DIR}/proto/${name} ${name} DROP)
  else()
    copy_proto_for_c(${CMAKE_SOURCE_DIR}/proto/${name} ${name} KEEP)
  endif()
endforeach()
set(well_known google/protobuf/timestamp.proto google/protobuf/duration.proto)
foreach(name ${well_known})
  copy_proto_for_c(${PROTO_INCLUDE}/${name} ${name} DROP)
endforeach()
# What dlo sends to a collector. It is outside proto/, so neither clients nor reflection see it.
set(otlp telemetry/otlp.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/src/${otlp})
copy_proto_for_c(${CMAKE_SOURCE_DIR}/src/${otlp} ${otlp} KEEP)
# Nor do they see how lists of causes and totals are kept between calls, or what dlo says to Pulsar.
set(inner search/causes/kept.proto search/totals/kept.proto broker/pulsar/wire/protocol.proto)
foreach(name ${inner})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/src/${name})
  copy_proto_for_c(${CMAKE_SOURCE_DIR}/src/${name} ${name} DROP)
endforeach()

set(c_protos ${protos} ${well_known} ${otlp} ${inner})
list(TRANSFORM c_protos PREPEND ${generated}/proto/ OUTPUT_VARIABLE c_proto_paths)
list(TRANSFORM c_protos REPLACE "(.*)\\.proto$" "${generated}/\\1.pb-c.c" OUTPUT_VARIABLE structs)
list(TRANSFORM structs REPLACE "\\.c$" ".h" OUTPUT_VARIABLE struct_headers)
add_custom_command(
  OUTPUT ${structs} ${struct_headers}
  COMMAND ${PROTOC} --plugin=${PROTOC_GEN_C} --c_out=${generated} -I${generated}/proto
          -I${PROTO_INCLUDE} ${c_protos}
  DEPENDS ${c_proto_paths}
  COMMENT "Generating structs from proto/")
add_custom_command(
  OUTPUT ${generated}/api.descriptors
  COMMAND ${PROTOC} --include_imports --descriptor_set_out=${generated}/api.descriptors
          -I${CMAKE_SOURCE_DIR}/proto -I${PROTO_INCLUDE} ${protos}
  DEPENDS ${proto_paths}
  COMMENT "Generating descriptors from proto/")
# The types that a protobuf body's schema may use without bringing them.
set(builtin_folder ${CMAKE_SOURCE_DIR}/src/letter/body/protobuf/builtin)
file(GLOB builtin_protos CONFIGURE_DEPENDS ${builtin_folder}/*.proto)
set(protoc_protos any api descriptor duration empty field_mask struct timestamp wrappers)
list(TRANSFORM protoc_protos REPLACE ".+" "google/protobuf/\\0.proto")
add_custom_command(
  OUTPUT ${generated}/builtin.descriptors
  COMMAND ${PROTOC} --include_imports --descriptor_set_out=${generated}/builtin.descriptors
          -I${builtin_folder} -I${PROTO_INCLUDE} ${protoc_protos} ${builtin_protos}
  DEPENDS ${builtin_protos}
  COMMENT "Generating descriptors of the built-in types")

# Makes embedded/GROUP.h: `GROUP_NAME` for each file NAME.EXT, and the table `GROUP_files`.
function(embed group)
  set(output ${generated}/embedded/${group})
  file(CONFIGURE OUTPUT ${output}.list CONTENT "${ARGN}")
  add_custom_command(
    OUTPUT ${output}.c ${output}.h
    COMMAND ${CMAKE_COMMAND} -DGROUP=${group} -DOUTPUT=${output}
            -P ${CMAKE_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${output}.list ${CMAKE_SOURCE_DIR}/cmake/embed.cmake
    COMMENT "Embedding ${group}")
  set(embedded ${embedded} ${output}.c PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE statements CONFIGURE_DEPENDS src/store/*.sql)
file(GLOB migrations CONFIGURE_DEPENDS migrations/*.sql)
embed(sql ${statements})
embed(migration ${migrations})
file(GLOB dialects CONFIGURE_DEPENDS src/broker/dialects/builtin/*.yaml)
embed(dialect ${dialects})
embed(proto ${generated}/api.descriptors)
embed(builtin_types ${generated}/builtin.descriptors)
# What scripts/build left there, if anything: CMake itself never needs Node.
file(GLOB console CONFIGURE_DEPENDS console/dist/index.html console/dist/assets/*)
embed(console ${console})

add_custom_target(generated DEPENDS ${structs} ${embedded})
add_library(dlo_generated STATIC ${structs} ${embedded})
add_dependencies(dlo_generated generated)
target_include_directories(dlo_generated SYSTEM PUBLIC ${generated})
target_include_directories(dlo_generated PRIVATE src)
